"""Usage: vulkan_registry.py VK.XML HEADER

Lists Vulkan's functions and structures as X-macros, which src/probe/vulkan expands."""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, parse

LEVELS = {
    "VkInstance": "INSTANCE",
    "VkPhysicalDevice": "INSTANCE",
    "VkDevice": "DEVICE",
    "VkQueue": "DEVICE",
    "VkCommandBuffer": "DEVICE",
}
# The layer needs these to exist at all, so layer.c writes them out.
LOOKUPS = {"vkGetInstanceProcAddr", "vkGetDeviceProcAddr"}
# The first that matches gives a command its `enum command_role`.
ROLES = {
    "MESH": "Draw(Mesh|Cluster)",
    "DRAW": "Draw",
    "GENERATED": "ExecuteGenerated",
    "CLEAR": "ClearAttachments",
    "DISPATCH": "Dispatch",
    "COMPUTE": "TraceRays|Build|CuLaunch|CudaLaunch",
    "COPY": "Copy(?!QueryPool)|Blit|Resolve|UpdateBuffer",
    "FILL": "Fill|Clear",
    "BARRIER": "PipelineBarrier|WaitEvents",
    "UNTIMED": "BeginVideoCoding|OpticalFlow|CopyQueryPool",
    "STATE": "",
}
# The layer may have to copy what is chained to these.
CHANGED = {"VkDeviceCreateInfo", "VkSubmitInfo"}
FORMS = {"void": "VOID", "VkResult": "RESULT"}


@dataclass
class Parameter:
    declaration: str
    type: str
    name: str


@dataclass
class Function:
    name: str
    result: str
    parameters: list[Parameter]

    def row(self, *more: str) -> list[str]:
        return [
            self.name,
            FORMS.get(self.result, "VALUE"),
            self.result,
            "(" + ", ".join(each.declaration for each in self.parameters) + ")",
            "(" + ", ".join(each.name for each in self.parameters) + ")",
            self.parameters[0].name,
            *more,
        ]


def of_vulkan(elements: Iterable[Element], attribute: str = "api") -> Iterator[Element]:
    """Leaves out what is disabled, or only for Vulkan SC."""
    return (each for each in elements if "vulkan" in each.get(attribute, "vulkan").split(","))


def text_at(element: Element, path: str) -> str:
    return element.findtext(path) or ""


def declared_names(registry: Element) -> set[str]:
    """The functions and types of vulkan_core.h: those of a platform need its headers."""
    extensions = of_vulkan(registry.iterfind("extensions/extension"), "supported")
    parts = [*of_vulkan(registry.iterfind("feature"))]
    parts += [extension for extension in extensions if not extension.get("platform")]
    blocks = [block for part in parts for block in of_vulkan(part.iterfind("require"))]
    return {item.get("name", "") for block in blocks for item in block}


def read_parameter(element: Element) -> Parameter:
    declaration = " ".join("".join(element.itertext()).split())
    return Parameter(declaration, text_at(element, "type"), text_at(element, "name"))


def read_functions(registry: Element) -> list[Function]:
    commands = [*of_vulkan(registry.iterfind("commands/command"))]
    definitions = {text_at(command, "proto/name"): command for command in commands}
    functions = []
    for command in commands:
        definition = definitions.get(command.get("alias", "no alias"), command)
        name = command.get("name") or text_at(command, "proto/name")
        parameters = [read_parameter(each) for each in of_vulkan(definition.iterfind("param"))]
        functions.append(Function(name, text_at(definition, "proto/type"), parameters))
    return functions


def role_of(function: Function) -> str:
    return next(role for role, start in ROLES.items() if re.match(f"vkCmd({start})", function.name))


def destroyed_by(function: Function, object_types: dict[str, str]) -> tuple[str, str]:
    """The type of the object that a device's function destroys, and its parameter."""
    if re.match("vkDestroy|vkFreeMemory$", function.name):
        for parameter in function.parameters[1:2]:
            if parameter.type in object_types:
                return object_types[parameter.type], parameter.name
    return "VK_OBJECT_TYPE_UNKNOWN", "0"


def read_lists(registry: Element) -> dict[str, list[list[str]]]:
    declared = declared_names(registry)
    types = [*of_vulkan(registry.iterfind("types/type"))]
    object_types = {
        text_at(each, "name"): kind for each in types if (kind := each.get("objtypeenum"))
    }
    lists: dict[str, list[list[str]]] = {"INSTANCE": [], "DEVICE": [], "COMMAND": []}
    for function in read_functions(registry):
        level = LEVELS.get(function.parameters[0].type)
        if not level or function.name not in declared or function.name in LOOKUPS:
            continue
        if function.name.startswith("vkCmd"):
            lists["COMMAND"].append(function.row(role_of(function)))
        else:
            lists[level].append(function.row(*destroyed_by(function, object_types)))
    lists = {f"{level}_FUNCTIONS": rows for level, rows in lists.items()}
    lists["STRUCTURES"] = [
        [each.attrib["name"], member.attrib["values"]]
        for each in types
        if each.get("name") in declared and CHANGED & {*each.get("structextends", "").split(",")}
        for member in each.iterfind("member[@values]")
    ]
    core_formats = {each.get("name") for each in registry.iterfind("enums[@name='VkFormat']/enum")}
    lists["FORMATS"] = [
        [each.attrib["name"], each.attrib["blockSize"], each.attrib["texelsPerBlock"]]
        for each in registry.iterfind("formats/format")
        if each.get("name") in declared | core_formats and each.find("plane") is None
    ]
    return lists


def main(registry: Path, header: Path) -> None:
    macros = [
        " \\\n    ".join([f"#define VULKAN_{name}(X)", *(f"X({', '.join(row)})" for row in rows)])
        for name, rows in read_lists(parse(registry).getroot()).items()
    ]
    header.parent.mkdir(parents=True, exist_ok=True)
    header.write_text("\n\n".join([f"/* Made from {registry.name}. */\n#pragma once", *macros, ""]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
