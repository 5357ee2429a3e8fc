# The full image has a compiler, in case the prebuilt Kafka addon cannot be downloaded.
FROM node:26-trixie AS build
WORKDIR /app
COPY millrace-*.tgz ./
RUN npm init --yes && npm install --no-audit --no-fund ./millrace-*.tgz && rm millrace-*.tgz
# Only TypeScript modules and `describe --format svg` need these.
RUN rm -rf node_modules/tsx node_modules/esbuild node_modules/@esbuild node_modules/@viz-js
COPY topology.mjs ./

FROM node:26-trixie-slim
# The Kafka client trusts the system's certificate authorities, which the slim image lacks.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /app /app
WORKDIR /app
RUN install -d -o 1000 -g 1000 /var/lib/millrace
USER 1000:1000
ENV STATE_DIR=/var/lib/millrace
EXPOSE 8080
# No shell and no npm in between, so that SIGTERM reaches the application.
ENTRYPOINT ["node", "node_modules/.bin/millrace", "run", "topology.mjs"]
CMD ["--port", "8080", "--host", "0.0.0.0"]
