ARG BASE=docker.io/library/python:3.13-slim

FROM $BASE AS build
ARG EXTRAS=ldap,matrix,postgres,uv
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY hatch_build.py package.json package-lock.json .npmrc tsconfig.json ./
COPY scripts scripts
COPY src src
COPY examples/flows examples/flows
RUN python -m venv /opt/yizhan \
    && /opt/yizhan/bin/pip install --no-cache-dir --constraint constraints.txt ".[${EXTRAS}]"

FROM $BASE
# What the OCR extra needs, for one: "libgl1 libglib2.0-0".
ARG PACKAGES=
RUN if [ -n "$PACKAGES" ]; then \
        apt-get update && apt-get install -y --no-install-recommends $PACKAGES && rm -rf /var/lib/apt/lists/*; \
    fi \
    && useradd --uid 10001 --create-home yizhan \
    && install -d -o yizhan -g yizhan -m 700 /data
COPY --from=build /opt/yizhan /opt/yizhan
COPY --chown=yizhan:yizhan deploy/config.yaml /data/config.yaml
ENV PATH=/opt/yizhan/bin:$PATH YIZHAN_HOME=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["yizhan"]
CMD ["run"]
