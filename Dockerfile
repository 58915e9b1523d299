FROM python:3.12-slim AS build
RUN python -m venv /opt/shortlist
WORKDIR /source
COPY . .
RUN /opt/shortlist/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.12-slim
RUN useradd --create-home --uid 1000 shortlist
COPY --from=build /opt/shortlist /opt/shortlist
ENV PATH=/opt/shortlist/bin:$PATH PYTHONUNBUFFERED=1
USER 1000
WORKDIR /home/shortlist
EXPOSE 8000
CMD ["shortlist", "serve", "--host", "0.0.0.0", "--port", "8000"]
