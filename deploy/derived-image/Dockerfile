# An image with kinds of your own: add their programs, and a configuration that declares them.

ARG CLEAVE_IMAGE=cleave
FROM ${CLEAVE_IMAGE}

USER root
RUN apt-get update \
 && apt-get install --yes --no-install-recommends jq \
 && rm -rf /var/lib/apt/lists/*
USER 7070:7070

COPY cleave.yaml /etc/cleave/
RUN cleaved --check --config /etc/cleave/cleave.yaml
