# docker compose up postgres                a database for local development
# docker compose up -d --scale worker=3     the team server, with three workers
#
# Keys and settings come from .env.local, and the ${…} values below from .env. See docs/database.md.
name: deep-research

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  # Time to hand running research back to the queue.
  stop_grace_period: 30s
  env_file:
    - path: .env.local
      required: false
  # These override .env.local, whose addresses and folders are the host's.
  environment:
    DATABASE_URL: postgresql://research@postgres:5432/research
    PGPASSWORD: ${POSTGRES_PASSWORD:-research}
    DEEP_RESEARCH_HOME: /data
    DEEP_RESEARCH_LOCALHOST: host.docker.internal
    MCP_HTTP_HOST: 0.0.0.0
    MCP_HTTP_PORT: "3010"
    MCP_AUTH_MODE: ${MCP_AUTH_MODE:-jwt}
  # Docker Desktop has this name already, and Docker on Linux does not.
  extra_hosts:
    - host.docker.internal:host-gateway
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 256mb
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: research
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-research}
      POSTGRES_DB: research
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP: while the image initialises, a temporary server answers on the Unix socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, research]
      interval: 2s
      retries: 30

  server:
    <<: *app
    command: [serve]
    ports:
      - ${SERVER_ADDRESS:-127.0.0.1:3010}:3010
    healthcheck:
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:' + process.env.MCP_HTTP_PORT + '/healthz').then((r) => process.exit(r.ok ? 0 : 1))"
      interval: 10s
      start_period: 20s

  worker:
    <<: *app
    command: [worker]

volumes:
  postgres:
