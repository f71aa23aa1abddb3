# Needs POSTGRES_PASSWORD and THUMBNAILER_SECRET, in the environment or in .env.
name: thumbnailer

x-service: &service
  build: .
  environment: &environment
    THUMBNAILER_DATABASE_URL: postgresql://postgres@postgres/postgres
    PGPASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 16}
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 40s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 16}
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, postgres]
      interval: 2s
      retries: 30

  api:
    <<: *service
    command: [serve, --no-worker]
    environment:
      <<: *environment
      THUMBNAILER_SECRET: ${THUMBNAILER_SECRET:?make one with openssl rand -hex 32}
    ports: ["127.0.0.1:8080:8080"]

  # docker compose up --scale worker=4
  worker:
    <<: *service
    # Chromium's sandbox needs user namespaces, which Docker's default profile forbids.
    security_opt: ["no-new-privileges:true", "seccomp=deploy/seccomp.json"]

volumes:
  postgres:
