"""A Jupyter server extension: /exercise/NOTEBOOK/NAME opens a lesson at an exercise.

The address that Jupyter prints cannot hold a #fragment, because the token is written after it.
"""

from typing import Any
from urllib.parse import quote

from jupyter_server.base.handlers import JupyterHandler
from tornado.web import authenticated


class ExerciseRedirect(JupyterHandler):
    @authenticated
    def get(self, notebook: str, name: str) -> None:
        self.redirect(f"{self.base_url}lab/tree/{quote(notebook)}#cell-id=statement-{name}")


def _load_jupyter_server_extension(server: Any) -> None:
    server.web_app.add_handlers(
        ".*", [(rf"{server.base_url}exercise/([^/]+\.ipynb)/(\w+)", ExerciseRedirect)]
    )
