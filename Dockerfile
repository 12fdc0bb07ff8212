# Both programs, run by a user who is not root. docs/installing.md says how to use the image.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --profile dist

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /data sealgrade
COPY --from=build /source/target/dist/sealgrade /source/target/dist/sealgrade-verify /usr/local/bin/
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/sealgrade/
USER 10001:10001
# The home holds the signing key, so one volume keeps it together with the workspace.
ENV HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["sealgrade"]
CMD ["--help"]
