# Copy .env.example to .env and fill it in, then run `docker compose up -d --build`. See docs/deployment.md.
name: shortlist

x-app: &app
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://shortlist@postgres:5432/shortlist
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env} # outside the address, so it needs no escaping
    REDIS_URL: redis://redis:6379/0
    SHORTLIST_SECRET_KEY: ${SHORTLIST_SECRET_KEY:?set it in .env}
  volumes: ["data:/home/shortlist"] # for the automatic backups
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local # rotates
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-check: &check
  interval: 30s
  timeout: 15s
  retries: 3
  start_period: 60s

services:
  migrate:
    <<: *app
    command: [shortlist, migrate, --no-input]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *app
    command: [shortlist, serve, --host, 0.0.0.0, --port, "8000", --workers, "2"]
    ports: ["127.0.0.1:${WEB_PORT:-8000}:8000"] # for a TLS proxy on this machine
    healthcheck:
      <<: *check
      test:
        - CMD
        - python
        - -c
        - >-
          from http.client import HTTPConnection; web = HTTPConnection('127.0.0.1', 8000);
          web.request('GET', '/healthz'); raise SystemExit(web.getresponse().status != 200)

  worker:
    <<: *app
    command: [shortlist, worker]
    stop_grace_period: 200s # longer than SHORTLIST_CALL_TIMEOUT, so that calls in flight are stored
    healthcheck:
      <<: *check
      test: [CMD, shortlist, status, --check, worker]

  beat:
    <<: *app
    command: [shortlist, beat]
    healthcheck:
      <<: *check
      test: [CMD, shortlist, status, --check, schedule]

  postgres:
    image: postgres:17-alpine
    # Frees the locks of a worker whose machine has vanished within 20 seconds, instead of two hours.
    command:
      - postgres
      - --tcp_keepalives_idle=10
      - --tcp_keepalives_interval=3
      - --tcp_keepalives_count=3
      - --tcp_user_timeout=20000
    restart: unless-stopped
    environment:
      POSTGRES_USER: shortlist
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    logging: *logging
    healthcheck:
      <<: *check
      interval: 5s
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, shortlist]

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, ""] # the database remembers the work, so Redis keeps nothing
    restart: unless-stopped
    logging: *logging
    healthcheck:
      <<: *check
      interval: 5s
      test: [CMD, redis-cli, -e, -p, "6379", ping]

volumes:
  data:
  postgres:
