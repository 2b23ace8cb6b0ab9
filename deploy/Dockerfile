# From the repository's root: docker build -f deploy/Dockerfile -t belfry .
FROM node:22-bookworm-slim AS app
WORKDIR /src/frontend
COPY frontend/package.json frontend/package-lock.json ./
RUN npm ci --no-audit --no-fund
COPY frontend ./
RUN npm run build

FROM golang:1.26-bookworm AS server
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
COPY --from=app /src/frontend/dist frontend/dist
ARG VERSION=dev
RUN go build -tags sqlite_fts5 -trimpath -buildvcs=false -ldflags "-s -w -X belfry/internal/config/version.version=$VERSION" -o /belfry . && mkdir /data

FROM debian:bookworm-slim
COPY --from=server /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=server /belfry /usr/local/bin/belfry
COPY --from=server --chown=65532:65532 /data /data
USER 65532:65532
ENV BELFRY_LISTEN=0.0.0.0:8080 BELFRY_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["belfry"]
CMD ["serve"]
