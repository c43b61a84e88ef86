# From the repository's root:
#   docker build -f docker/Dockerfile -t judou .                             the worker, on a CPU
#   docker build -f docker/Dockerfile -t judou:cuda --target cuda .          the same on CUDA; run it with --gpus all
#   docker build -f docker/Dockerfile -t judou:accurate --target accurate .  the same on a CPU, with the BERT built in
#   docker build -f docker/Dockerfile -t judou:api --target api .            the API; run it with -e JUDOU_API_TOKEN
# Any of them runs another command that follows its name, as in `docker run ... judou:accurate api`.

FROM python:3.14-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY model model
COPY stream stream
RUN python -m venv /opt/judou && /opt/judou/bin/pip install --no-cache-dir .

# torch's wheels bring the CUDA libraries, and the NVIDIA container runtime brings the driver.
FROM build AS build-cuda
RUN /opt/judou/bin/pip install --no-cache-dir ".[gpu]"

# The first use downloads the BERT, and leaves all that later runs need in the cache.
FROM build AS build-accurate
ARG HF_ENDPOINT=https://huggingface.co
RUN echo 你好 | XDG_CACHE_HOME=/opt/cache HF_HOME=/tmp/hub /opt/judou/bin/judou punctuate --model accurate \
    && chmod -R a+rX /opt/cache

FROM python:3.14-slim AS base
RUN useradd --uid 10001 --no-create-home judou
USER 10001
# A container's loopback is out of reach of probes and Prometheus. The port is not published unless you publish it.
ENV PATH=/opt/judou/bin:$PATH JUDOU_HTTP_HOST=0.0.0.0 JUDOU_HTTP_PORT=6066
EXPOSE 6066
HEALTHCHECK --start-period=30s --interval=15s \
    CMD no_proxy=127.0.0.1 python -c \
    "import urllib.request; urllib.request.urlopen('http://127.0.0.1:$JUDOU_HTTP_PORT/readyz', timeout=5)"
ENTRYPOINT ["judou"]
CMD ["serve"]

FROM base AS cuda
COPY --from=build-cuda /opt/judou /opt/judou
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility JUDOU_DEVICE=cuda

FROM base AS accurate
COPY --from=build /opt/judou /opt/judou
COPY --from=build-accurate /opt/cache /opt/cache
ENV XDG_CACHE_HOME=/opt/cache JUDOU_MODEL=accurate

FROM base AS api
COPY --from=build /opt/judou /opt/judou
CMD ["api"]

# The last stage is the default.
FROM base AS cpu
COPY --from=build /opt/judou /opt/judou
