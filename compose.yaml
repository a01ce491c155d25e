# PostgreSQL, the server and the exporter sidecar, each in a container of its own. See docs/deploy.md.
x-planhouse: &planhouse
  image: ${PLANHOUSE_IMAGE:-localhost/planhouse}
  restart: always
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  # Both wait for the database themselves.
  depends_on: [postgres]

x-environment: &environment
  DATABASE_URL: postgres://planhouse@postgres/planhouse
  # Apart from the URL, so that no character of it needs escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
  PLANHOUSE_PUBLIC_URL: ${PLANHOUSE_PUBLIC_URL:-http://localhost:8080}

services:
  postgres:
    image: ${POSTGRES_IMAGE:-docker.io/library/postgres:17}
    restart: always
    shm_size: 256m
    environment:
      POSTGRES_USER: planhouse
      POSTGRES_DB: planhouse
      # From 18 on, the official image keeps its data elsewhere by default, and refuses a volume here without this.
      PGDATA: /var/lib/postgresql/data
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
      # Under the locale C, no upgrade of the image's C library can invalidate an index.
      POSTGRES_INITDB_ARGS: --data-checksums --encoding=UTF8 --locale=C
    volumes: [postgres:/var/lib/postgresql/data]

  server:
    <<: *planhouse
    command: [serve, --no-exporters]
    environment: *environment
    ports: ["${PUBLISH:-127.0.0.1:8080}:8080"]
    volumes: [server:/data]

  sidecar:
    <<: *planhouse
    command: [exporters, run]
    environment: *environment
    # Holds the key to the destinations' credentials. Never mount it in the server.
    volumes: [sidecar:/data]

# Named in full: by default a renamed folder would get new, empty volumes, and answer 404 for every Plan.
volumes:
  postgres:
    name: ${VOLUME_PREFIX:-planhouse}-postgres
  server:
    name: ${VOLUME_PREFIX:-planhouse}-server
  sidecar:
    name: ${VOLUME_PREFIX:-planhouse}-sidecar
