# Current releases of Cleave's libraries, with a compiler that matches them. The container image is
# built from this file, and CI builds and tests against it.
channels: [conda-forge]
dependencies:
  - gxx=16.2.0
  - cli11=2.7.2
  - fmt=12.1.0
  - gmock=1.17.0
  - libabseil=20260526.0
  - libgrpc=1.83.1
  - libhwy=1.4.0
  - libpq=16.15  # Later ones require ICU.
  - libprotobuf=7.35.1
  - libsqlite=3.54.1=*_100  # The build without ICU, which would add 40 MB to the image.
  - openssl=3.6.5
  - prometheus-cpp=1.3.0
  - spdlog=1.17.0
  - xxhash=0.8.3
  - yaml-cpp=0.8.0
  - zlib=1.3.2
