# From the project's root: docker build -f deploy/Dockerfile -t auslese .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/auslese \
    && /opt/auslese/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home auslese \
    && install -d -o auslese -g auslese -m 700 /data /cache
COPY --from=build /opt/auslese /opt/auslese
ENV PATH=/opt/auslese/bin:$PATH AUSLESE_HOME=/data AUSLESE_CACHE=/cache LANG=C.UTF-8
USER auslese
WORKDIR /home/auslese
EXPOSE 8000
ENTRYPOINT ["auslese"]
# All in one container; /data must then be a volume.
CMD ["serve", "--host", "0.0.0.0"]
