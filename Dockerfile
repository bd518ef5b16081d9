ARG BASE=docker.io/library/node:24-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY generated generated
COPY src src
RUN node node_modules/typescript/bin/tsc --declaration false --sourceMap false && npm prune --omit=dev --omit=optional --ignore-scripts

FROM ${BASE}
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist/lib dist/lib
COPY package.json interlock.yaml ./
COPY bin bin
COPY data data
COPY schema schema
ENV NODE_ENV=production
USER 65532:65532
ENTRYPOINT ["node", "/app/bin/interlock.js"]
CMD ["run"]
