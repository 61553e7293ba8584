"""Moving parts between models, whichever way a student's modules hold them."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Self

from torch import Tensor, nn

from autograder.common.errors import CourseError
from labkit.checkpoints import weights_of
from labkit.demo import DemoModel


class Encoder(nn.Sequential):
    """Stands in for the demo model's layers. It drops their mask, so these layers must bring their own."""

    def forward(self, input: Tensor, *_: object, **__: object) -> Tensor:
        return super().forward(input)


def load_weights(module: nn.Module, weights: Mapping[str, Tensor], prefix: str = "") -> nn.Module:
    """Copy `weights[prefix + name]` into each of the module's parameters, and return it in eval mode."""
    given = {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}
    wanted = {name: tuple(value.shape) for name, value in given.items()}
    found = {name: tuple(value.shape) for name, value in weights_of(module).items()}
    if found != wanted:
        name = type(module).__name__
        raise CourseError(f'{name} has the parameters {found}, but needs {wanted}. Run check("{name}").')
    module.load_state_dict(given, strict=False)  # buffers are the module's own business
    return module.eval()


def with_attention(demo: DemoModel, layers: Sequence[nn.Module]) -> DemoModel:
    """A copy of the demo model in which `layers` give each block's attention output."""
    model = copy.deepcopy(demo)
    for block, layer in zip(model.encoder.layers, layers, strict=True):
        block.self_attn.register_forward_hook(lambda _, args, out, layer=layer: (layer(args[0]), out[1]))
    return model


def with_blocks(demo: DemoModel, blocks: Sequence[nn.Module]) -> DemoModel:
    """A copy of the demo model with `blocks`, however many, between its embeddings and its final norm."""
    model = copy.deepcopy(demo)
    assert model.encoder.norm is not None
    model.add_module("encoder", Encoder(*blocks, model.encoder.norm))
    return model


def detach_kept(model: nn.Module) -> None:
    """Cut from their graphs any results that modules keep on `self`. Until then, `deepcopy` refuses them."""
    for module in model.modules():
        for name, value in vars(module).items():
            if isinstance(value, Tensor) and not value.is_leaf:
                vars(module)[name] = value.detach()


def replace_parts(module: nn.Module, parts: Mapping[str, nn.Module]) -> None:
    """Replace these named parts, also where the module lists them again, as in an nn.Sequential."""
    _relink(module, {id(module.get_submodule(name)): part for name, part in parts.items()})


def use_lora_everywhere(model: nn.Module) -> None:
    """After `attach_lora`, swap the layers in where the model also lists them, as in an nn.Sequential."""
    wrappers = [it for it in model.modules() if hasattr(it, "lora_a")]
    _relink(model, {id(old): it for it in wrappers for old in (it, it.base)})


def _relink(module: nn.Module, swaps: Mapping[int, nn.Module]) -> None:
    # deepcopy takes whatever its memo holds for an object to be that object's copy.
    kept = {id(it): it for it in (module, *module.parameters())}
    vars(module).update(copy.deepcopy(vars(module), {**kept, **swaps}))


class TrainablePart(nn.Module):
    """Computes what the model does, but shows none of its frozen parameters, as `train_step` was promised."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.trainable = nn.ParameterList(it for it in model.parameters() if it.requires_grad)
        self._call: Callable[[Tensor], Tensor] = model.__call__
        self._train = model.train

    def forward(self, idx: Tensor) -> Tensor:
        return self._call(idx)

    def train(self, mode: bool = True) -> Self:
        self._train(mode)
        return super().train(mode)
