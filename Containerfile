ARG BASE=docker.io/library/node:24-trixie-slim

FROM ${BASE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
# Both secrets are optional. They serve a registry mirror, and stay out of the image:
#   --secret id=npmrc,src=$HOME/.npmrc --secret id=ca,src=/path/to/ca.pem
RUN --mount=type=secret,id=npmrc,target=/root/.npmrc --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export npm_config_cafile=/run/secrets/ca; fi \
    && npm ci --ignore-scripts --no-audit --no-fund \
    && mkdir /app && cp package.json package-lock.json /app \
    && npm ci --prefix /app --omit=dev --ignore-scripts --no-audit --no-fund \
    # npm keeps the TypeScript compiler as an optional peer of graphile-worker's settings loader, which nothing calls.
    && rm -rf /app/node_modules/typescript /app/node_modules/@typescript \
    # Types and source maps are half of that install, and nothing reads them.
    && find /app/node_modules -type f -regex '.*\.\(map\|d\.[cm]?ts\)' -delete
COPY . .
RUN node --import tsx scripts/build.ts && cp -r dist LICENSE config.schema.json /app

FROM ${BASE}
# The major is pinned: another one cannot open the data folder.
# libnss-wrapper gives PostgreSQL a name for a uid that has none.
RUN export DEBIAN_FRONTEND=noninteractive \
    && mkdir -p /etc/postgresql-common/createcluster.d \
    && echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.d/none.conf \
    && apt-get update \
    && apt-get install -y --no-install-recommends postgresql-17 libnss-wrapper tini \
    # Planhouse uses neither the JIT compiler nor Debian's Perl wrappers, which are most of that install.
    && rm -rf /usr/lib/postgresql/17/lib/bitcode /usr/lib/postgresql/17/lib/llvmjit* /usr/lib/*/libLLVM* /usr/lib/*/libz3* \
        /usr/share/perl /usr/lib/*/perl /usr/lib/*/libperl* /usr/share/i18n /usr/share/locale/* /usr/share/postgresql/17/man \
        /etc/ssl/private/ssl-cert-snakeoil.key /var/lib/apt/lists/* /var/cache/apt/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /data planhouse \
    && install -d -m 1777 -o planhouse -g planhouse /data \
    && ln -s /app/dist/planhouse.js /usr/local/bin/planhouse
COPY --from=build /app /app

# Not PLANHOUSE_HOME or PLANHOUSE_HOST: they would override a deployment's RUNWIELD_REMOTE_ variables.
ENV PLANHOUSE_IN_IMAGE=1 NODE_ENV=production PATH=/usr/lib/postgresql/17/bin:$PATH
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["planhouse", "health"]
ENTRYPOINT ["tini", "--", "planhouse"]
CMD ["serve"]
