# Two web servers and two workers behind nginx, with PostgreSQL, Redis and an S3 server.
# docs/reference/deployment.md says what goes into .env and certificates/.
name: auslese

x-auslese: &auslese
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  # Any further variable in it, such as AUSLESE_MODEL, reaches every process.
  env_file: .env
  environment:
    AUSLESE_URL: ${AUSLESE_URL:?set it in .env to the https address that users type}
    AUSLESE_SECRET_KEY: ${AUSLESE_SECRET_KEY:?set it in .env to the output of openssl rand -hex 32}
    DATABASE_URL: postgresql://auslese:${POSTGRES_PASSWORD}@postgres/auslese
    REDIS_URL: redis://redis:6379/0
    AUSLESE_S3_URL: http://s3:8333/auslese
    AUSLESE_S3_ACCESS_KEY: auslese
    AUSLESE_S3_SECRET_KEY: ${AUSLESE_S3_SECRET_KEY}
    # Only the proxy can reach the web servers, so they may believe the client's address that it sends.
    FORWARDED_ALLOW_IPS: "*"
  volumes:
    # Only downloads, such as the embedding model. Nothing in it has to be shared or saved.
    - cache:/cache
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
    s3: {condition: service_healthy}

services:
  web:
    <<: *auslese
    command: [web, --host, 0.0.0.0]
    deploy: {replicas: 2}

  worker:
    <<: *auslese
    command: [worker]
    deploy: {replicas: 2}

  proxy:
    image: nginx:stable
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./certificates:/etc/nginx/certificates:ro
    depends_on:
      # nginx looks up the web servers' addresses only when it starts.
      web: {condition: service_started, restart: true}

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    # Statements and error details can quote documents, so they stay out of the log.
    command: >-
      postgres -c max_connections=200 -c log_min_error_statement=panic -c log_error_verbosity=terse
    shm_size: 1gb
    environment:
      POSTGRES_USER: auslese
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 32}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, auslese]
      interval: 5s
      retries: 30

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for a key, so the others stay inside the container.
    command: [server, -s3, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0, -master.telemetry=false]
    environment:
      AWS_ACCESS_KEY_ID: auslese
      AWS_SECRET_ACCESS_KEY: ${AUSLESE_S3_SECRET_KEY:?set it in .env to the output of openssl rand -hex 32}
    volumes: [files:/data]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      retries: 30

volumes:
  cache:
  files:
  postgres:
