FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
# Any of postgres, formats, ocr and mcp, with commas between them.
# formats and ocr make more of a folder's files into sources, so the operator chooses them.
ARG EXTRAS=postgres,mcp
# With docker-image there, Walkon advises a new build for a missing extra, and not pip.
RUN python -m venv /opt/walkon \
    && /opt/walkon/bin/pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]" \
    && touch /opt/walkon/docker-image

FROM python:3.11-slim-bookworm
# That of the bot folder's owner, since .env is private.
ARG UID=1000
RUN useradd --create-home --non-unique --uid $UID walkon \
    && install -d -o walkon -m 700 /bot /bot/.walkon /home/walkon/.cache
COPY --from=build /opt/walkon /opt/walkon
ENV PATH=/opt/walkon/bin:$PATH
USER walkon
WORKDIR /bot
# The first start downloads the search models.
HEALTHCHECK --start-period=5m CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9464/health', timeout=5)"]
ENTRYPOINT ["walkon"]
CMD ["run"]
