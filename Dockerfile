# Grading on macOS and Windows: see docs/confinement.md.
FROM debian:bookworm-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3-venv \
    && rm -rf /var/lib/apt/lists/*

ENV PATH=/opt/gpt-course/.venv/bin:$PATH LANG=C.UTF-8 GPTCOURSE_JAIL=/var/cache/gptcourse
COPY . /opt/gpt-course
# One step, so that the jail, for kernels without Landlock, shares its files with the installation.
RUN PIP_NO_CACHE_DIR=1 python3 /opt/gpt-course/run.py --help \
    && python -m compileall -q /opt/gpt-course/autograder /opt/gpt-course/labkit \
    && python -m autograder.running.confinement.jail

WORKDIR /class
ENTRYPOINT ["gptcourse"]
