# dra-web for a team. docs/deployment.md explains it.
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
#   docker compose up --detach --wait
#   docker compose exec web dra-web token link
name: dra-web

x-password: &password ${POSTGRES_PASSWORD:?choose a password for the database and put it in .env}

x-dra-web: &dra-web
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{path: .env, required: false}]  # For any DRA_WEB_ setting.
  environment:
    DATABASE_URL: postgres://dra@postgres:5432/dra
    PGPASSWORD: *password  # Apart from the address, in which some characters would need escaping.
    REDIS_URL: redis://redis:6379/0

services:
  web:
    <<: *dra-web
    command: [dra-web, serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
    volumes: ["web:/data", "cache:/data/cache"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker:
    <<: *dra-web
    command: [dra-web, worker]
    deploy: {replicas: "${WORKERS:-2}"}
    volumes: ["cache:/data/cache"]  # Workers fill it, and the web server reads and clears it.
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD-SHELL, 'find "$$DRA_WEB_DATA_DIR/worker-alive" -mmin -1 | grep -q .']
      interval: 10s
      start_period: 60s

  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: dra
      POSTGRES_DB: dra
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, dra]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    user: redis
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, ""]  # A lost message is sent again from the database.
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

volumes:
  web:
  cache:
  postgres:
