"""Starts ministack, after teaching it two optional resource types of the template."""

from typing import Any

from ministack.app import main
from ministack.services import eventbridge
from ministack.services.cloudformation.provisioners import _RESOURCE_HANDLERS

Properties = dict[str, Any]


def keep_nothing(name: str, _properties: Properties, _stack: str) -> tuple[str, Properties]:
    return name, {}


def set_bus_policy(name: str, properties: Properties, _stack: str) -> tuple[str, Properties]:
    policy = {"Version": "2012-10-17", "Statement": [properties["Statement"]]}
    eventbridge._event_bus_policies[properties["EventBusName"]] = policy
    return name, {}


for kind, create in [
    ("AWS::Logs::QueryDefinition", keep_nothing),
    ("AWS::Events::EventBusPolicy", set_bus_policy),
]:
    _RESOURCE_HANDLERS[kind] = {"create": create, "delete": lambda *_: None}

main()
