FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/dra-web && /opt/dra-web/bin/pip install --no-cache-dir /source

FROM python:3.13-slim
RUN useradd --uid 10001 --no-create-home dra-web && install -d -o dra-web -m 700 /data /data/cache
COPY --from=build /opt/dra-web /opt/dra-web
ENV PATH=/opt/dra-web/bin:$PATH DRA_WEB_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
CMD ["dra-web", "serve", "--host", "0.0.0.0", "--port", "8000"]
