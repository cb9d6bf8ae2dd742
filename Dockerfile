# Debian rather than Alpine: the embedded host's file lock has no musl build.
FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# The fonts let PDFs show scripts beyond Latin, Greek and Cyrillic.
RUN apt-get update \
  && apt-get install -y --no-install-recommends fonts-noto-core fonts-noto-cjk fonts-noto-color-emoji \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data
WORKDIR /app
COPY --from=build /app/package.json package.json
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/migrations migrations
COPY --from=build /app/assets assets
COPY --from=build /app/skills skills
COPY --from=build /app/dist dist
ENV NODE_ENV=production DEEP_RESEARCH_HOME=/data MCP_HTTP_HOST=0.0.0.0
USER node
VOLUME /data
EXPOSE 3010
ENTRYPOINT ["node", "dist/cli.js"]
CMD ["serve"]
