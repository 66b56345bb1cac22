"""Build the config's JSON Schema, for editors, from the models that validate each section."""

from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from delegate.schema import Section
from resolver.config import schema

Cells = dict[str, schema.ModelName | schema.Cell | None]


class Profiles(BaseModel):
    """A column of cells for each profile. A cell is named after an agent, a group or a glob."""

    all: Cells | None = Field(None, description="For every profile. The active profile's own column beats it.")
    high: Cells | None = None
    medium: Cells | None = None
    low: Cells | None = None
    max: Cells | None = Field(None, description="MoAI-ADK's older name for `high`.")


class Llm(schema.LlmKeys):
    """Which model and effort each agent gets."""

    profiles: Profiles | None = None
    agent_overrides: Cells | None = Field(None, description="Rules for single agents, which beat every profile.")


class Workflow(BaseModel):
    agent_model_guard: schema.Switches | None = None


class Limits(schema.LimitKeys):
    """Spending limits, at API prices. The lowest in any config file applies."""

    agents: dict[str, schema.AgentLimits | None] | None = Field(None, description="By an agent's name, or a glob.")
    plan: schema.PlanLimits | None = None


class Config(BaseModel):
    """The config of agent-model-guard: model-guard.yaml, and MoAI-ADK's llm.yaml and workflow.yaml."""

    llm: Llm | None = None
    workflow: Workflow | None = None
    limits: Limits | None = None
    trials: dict[str, schema.TrialKeys | None] | None = Field(None, description="By an agent's name.")
    saver: schema.Saver | None = None
    export: schema.Export | None = None
    delegate: Section | None = Field(None, description="Sending missions to other vendors, within a budget.")


_SHARED_WITH_OTHER_TOOLS = (Config, Llm, Workflow)


class _ForEditors(GenerateJsonSchema):
    """A schema generator for editors.

    It makes them underline an unknown key in a section that is ours alone, and omits what they do not use.
    """

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        return super().model_schema(schema) | {"additionalProperties": schema["cls"] in _SHARED_WITH_OTHER_TOOLS}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        has_default = schema.get("default") not in (None, "")
        return super().default_schema(schema) if has_default else self.generate_inner(schema["schema"])

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        """Generate a schema with the standard names for bounds.

        pydantic leaves a bound that follows a validator under its own name, such as `ge`.
        """
        names = self.ValidationsMapping.numeric
        return {names.get(key, key): value for key, value in super().generate_inner(schema).items()}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def config_schema() -> dict[str, Any]:
    return {"$schema": _ForEditors.schema_dialect, **Config.model_json_schema(schema_generator=_ForEditors)}
