# From the repository's root:  docker build -f packaging/Dockerfile -t canvasd .
#
# stdio:  docker run -i --rm -v canvas-data:/data canvasd
# HTTP:   docker run -d --name canvasd -p 127.0.0.1:8765:8765 -v canvas-data:/data canvasd serve --host 0.0.0.0
#         docker exec canvasd canvasd pair

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends fontconfig fonts-noto-cjk fonts-noto-color-emoji tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home canvasd \
    && install -d -o canvasd -g canvasd /data /data/output
COPY --from=build /source/target/release/canvasd /source/target/release/canvasd-shim /usr/local/bin/
USER canvasd
WORKDIR /data
# The tokens and the history live in the volume too, so that they outlast the container.
ENV OUTPUT_PATH=/data/output CANVASD_CONFIG_DIR=/data/.canvasd
VOLUME /data
EXPOSE 8765
# tini passes signals on, and reaps a daemon that was replaced.
ENTRYPOINT ["tini", "--", "canvasd"]
