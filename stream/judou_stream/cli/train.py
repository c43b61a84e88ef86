"""`judou train`"""

from argparse import Namespace
from pathlib import Path

import msgspec

from judou.errors import JudouError
from judou.folder import open_folder
from judou.training.recipe import FINE_TUNING, Recipe, read_recipe
from judou_stream.settings import Settings


def train(arguments: Namespace, settings: Settings) -> int:
    base = arguments.base and open_folder(None if arguments.base == "shipped" else Path(arguments.base))
    defaults = FINE_TUNING if base else Recipe()
    recipe = read_recipe(arguments.recipe, defaults) if arguments.recipe else defaults
    if arguments.minutes is not None:
        if not arguments.minutes > 0:
            raise JudouError("--minutes must be above 0")
        schedule = msgspec.structs.replace(recipe.training, minutes=arguments.minutes)
        recipe = msgspec.structs.replace(recipe, training=schedule)
    try:
        from judou.training import trainer
    except ModuleNotFoundError as error:
        raise JudouError(f"training needs {error.name}: run `pip install '.[train]'` in judou's folder") from error
    trainer.train(recipe, arguments.data, arguments.dev, arguments.output, base, settings)
    return 0
