"""`statewalk schema`."""

import click

from statewalk.terminal.output import print_json


@click.command()
def command() -> None:
    """Print the JSON Schema of the model file, for editors.

    Save it as model.schema.json, and start a model with the line

    \b
        # yaml-language-server: $schema=model.schema.json
    """
    from statewalk.api.schema import model_schema

    print_json(model_schema())
