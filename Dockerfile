# Cleave on the current releases of its libraries. See docs/deployment.md.

ARG BUILD_IMAGE=condaforge/miniforge3:25.3.1-0
ARG RUNTIME_IMAGE=debian:12.11-slim

FROM ${BUILD_IMAGE} AS build
# CMake cannot share an environment with the small build of SQLite.
RUN mamba create --yes --quiet --prefix /opt/tools --override-channels --channel conda-forge \
      binutils=2.46.1 cmake=4.4.4 ninja=1.13.2 pkg-config=0.29.2
COPY scripts/packages/current.yaml /opt/
RUN mamba create --yes --quiet --prefix /opt/libraries --override-channels --channel conda-forge \
      --file /opt/current.yaml
ENV CLEAVE_LIBRARIES=/opt/libraries PATH=/opt/tools/bin:/opt/libraries/bin:$PATH

WORKDIR /src
COPY . .
RUN cmake --preset current -Wno-author -DCMAKE_BUILD_TYPE=Release -DCLEAVE_BUILD_TESTS=OFF \
      -DCMAKE_INSTALL_RPATH=/usr/local/lib/cleave \
 && cmake --build --preset current --parallel "$(nproc)"
# The programs go with just the libraries that they load. The headers are for building plugins.
RUN cmake --install build/current --strip --prefix /image/usr/local \
 && mkdir -p /image/usr/local/lib/cleave \
 && ldd build/current/bin/cleaved build/current/bin/cleave \
    | awk '$3 ~ "^/opt/libraries/" { print $3 }' | sort -u \
    | xargs install --strip --mode=644 --target-directory=/image/usr/local/lib/cleave \
 && install -D --mode=644 deploy/cleave.yaml /image/etc/cleave/cleave.yaml

FROM ${RUNTIME_IMAGE}
RUN useradd --uid 7070 --user-group --home-dir /var/lib/cleave cleave \
 && install --directory --mode=700 --owner=cleave --group=cleave /var/lib/cleave
COPY --from=build /image/ /
USER 7070:7070
# Makes /var/lib/cleave the data folder, and the place where `cleave` looks for the socket.
ENV XDG_STATE_HOME=/var/lib
VOLUME /var/lib/cleave
EXPOSE 7070 7071
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["cleave", "health"]
CMD ["cleaved", "--config", "/etc/cleave/cleave.yaml", \
     "--listen", "0.0.0.0:7070", "--metrics-listen", "0.0.0.0:7071"]
