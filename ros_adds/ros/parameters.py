"""The node's settings as ROS parameters."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter

from ros_adds.errors import InputError
from ros_adds.formats.settings_files import is_ros_parameter, parse_yaml, read_settings
from ros_adds.settings import values
from ros_adds.settings.config import Config, rule_of
from ros_adds.settings.schema import OBJECT_RULES, RULES

_PARAMETER_FLAGS = ("-p", "--param", "--params-file")


def split_arguments(arguments: Sequence[str]) -> tuple[list[str], list[tuple[str, str]]]:
    """The ROS arguments that rcl gets, and the parameters, which are read as `eval` reads them."""
    for_rcl, parameters = [], []
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _PARAMETER_FLAGS:
            parameters.append((argument, next(remaining, "")))
        else:
            for_rcl.append(argument)
    return for_rcl, parameters


def read_parameters(parameters: list[tuple[str, str]], node: Any) -> list[dict[str, Any]]:
    """In layers, as `layered` takes them: each file, and each run of single parameters."""
    layers: list[dict[str, Any]] = [{}]
    for flag, argument in parameters:
        if flag == "--params-file":
            layers += [read_settings(Path(argument), node.get_fully_qualified_name()), {}]
            continue
        key, separator, text = argument.partition(":=")
        if not separator:
            raise InputError(f"Write a parameter as `-p name:=value`, not `-p {argument}`.")
        owner, _, key = key.rpartition(":")
        if owner in ("", node.get_name()):
            value = parse_yaml(text, f"-p {key}")
            layers[-1][key] = value if isinstance(value, str | list) else text
    return layers


def uses_sim_time(given: dict[str, Any]) -> bool:
    try:
        return values.boolean(given.get("use_sim_time", False))
    except ValueError as error:
        raise InputError(f"use_sim_time {error}.") from None


def own_settings(given: dict[str, Any]) -> dict[str, Any]:
    return {key: raw for key, raw in given.items() if not is_ros_parameter(key)}


class Parameters:
    """Declares every setting, and applies a change to one that may change while running."""

    def __init__(
        self, node: Any, given: dict[str, Any], config: Config, apply: Callable[[Config], None]
    ) -> None:
        self._given, self._simulated, self._apply = own_settings(given), uses_sim_time(given), apply
        node.set_parameters([Parameter("use_sim_time", value=self._simulated)])
        declared = {key: rule.default for key, rule in RULES.items()}
        for name in config.objects if config.several else ():
            declared |= {f"{name}.{key}": None for key, rule in OBJECT_RULES.items() if rule.live}
        for key, value in (declared | config.given).items():
            shown = list(value) if isinstance(value, tuple) else value
            # "" means none. An object's own parameter stays unset while it follows the shared one.
            node.declare_parameter(
                key, "" if shown is None and key in RULES else shown, _describe(key)
            )
        node.add_on_set_parameters_callback(self._change)

    def _change(self, parameters: list[Any]) -> Any:
        given = dict(self._given)
        try:
            for parameter in parameters:
                if parameter.name == "use_sim_time" and parameter.value != self._simulated:
                    raise InputError("use_sim_time is read at the start. Restart the node.")
                if parameter.value is None:
                    given.pop(parameter.name, None)
                elif not is_ros_parameter(parameter.name):
                    given[parameter.name] = parameter.value
            self._apply(Config(given))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._given = given
        return SetParametersResult(successful=True)


def _describe(key: str) -> Any:
    rule = rule_of(key)
    ranges = [rule.bounds] if rule.bounds else []
    return ParameterDescriptor(
        description=rule.description,
        read_only=not rule.live,
        dynamic_typing=True,
        floating_point_range=[
            FloatingPointRange(from_value=float(low), to_value=float(high)) for low, high in ranges
        ],
    )
