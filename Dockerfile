FROM python:3.12-slim

COPY pyproject.toml README.md /source/
COPY cypher /source/cypher
COPY schema /source/schema
COPY graphsvc /source/graphsvc
# PyTorch only converts models other than the default, so its CPU build does, and is several GB smaller.
RUN pip install --no-cache-dir uv \
    && uv pip install --system --no-cache --compile-bytecode --torch-backend cpu /source \
    && useradd --create-home graphsvc \
    && install -d -o graphsvc /home/graphsvc/.cache

USER graphsvc
EXPOSE 8000
# The first start fetches and converts the models.
HEALTHCHECK --start-period=10m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["graphsvc", "serve", "--host", "0.0.0.0"]
