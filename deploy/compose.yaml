# Two instances on PostgreSQL, behind one address.
#   export BELFRY_SECRET_KEY=$(openssl rand -hex 32) POSTGRES_PASSWORD=$(openssl rand -hex 16)   # and keep both
#   docker compose -f deploy/compose.yaml up
name: belfry

x-instance: &instance
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    postgres: {condition: service_healthy}
  volumes: [data:/data]
  environment:
    BELFRY_DATABASE_URL: postgres://belfry:${POSTGRES_PASSWORD:?}@postgres/belfry
    BELFRY_SECRET_KEY: ${BELFRY_SECRET_KEY:?}
    BELFRY_PUBLIC_URL: ${BELFRY_PUBLIC_URL:-http://127.0.0.1:8080}
    BELFRY_TRUSTED_PROXIES: 172.16.0.0/12,192.168.0.0/16

services:
  one: *instance
  two: *instance
  proxy:
    image: caddy:2.11
    restart: unless-stopped
    volumes: [./Caddyfile:/etc/caddy/Caddyfile:ro]
    ports: [127.0.0.1:8080:8080]
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: belfry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, belfry]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
