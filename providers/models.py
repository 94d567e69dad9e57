"""Model endpoints, which of them serves which task, and what each call used."""

from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from host.model_sizes import is_named_small
from providers.addresses import permission
from providers.connection import DEFAULT_CONTEXT_TOKENS, Connection, is_address
from providers.error_messages import model_error_message
from providers.keys import decrypt_key, encrypt_key
from providers.types import Refused, Task, Usage
from tenants.models import PlatformOrTenantModel, Tenant

TASKS = [
    (Task.MAIN.value, _("Main model")),
    (Task.EXTRACTION.value, _("Extraction")),
    (Task.SEARCH.value, _("Search loop")),
    (Task.ANSWER.value, _("Answer")),
]


def validate_address(url: str) -> None:
    if not is_address(url):
        raise ValidationError(model_error_message("bad_address"))


def _price(label: Any) -> "models.DecimalField[Any, Decimal]":
    return models.DecimalField(
        label, max_digits=10, decimal_places=4, default=0, validators=[MinValueValidator(0)]
    )


class AllowedAddress(PlatformOrTenantModel):
    """Where tenants' own endpoints may point. Every row is the platform's, so no tenant can write one."""

    pattern = models.CharField(_("Address"), max_length=500)
    only_for = models.ForeignKey(
        Tenant, models.CASCADE, verbose_name=_("Only for the tenant"), null=True, blank=True, related_name="+"
    )

    class Meta:
        verbose_name = _("Allowed address")
        verbose_name_plural = _("Allowed addresses")

    def __str__(self) -> str:
        return self.pattern


def allowed_patterns(tenant_id: int) -> list[str]:
    rows = AllowedAddress.objects.filter(models.Q(only_for=None) | models.Q(only_for=tenant_id), tenant=None)
    return list(rows.order_by("pattern").values_list("pattern", flat=True))


class Endpoint(PlatformOrTenantModel):
    """One model at one OpenAI-compatible server."""

    class Kind(models.TextChoices):
        CHAT = "chat", _("Chat model")
        EMBEDDING = "embedding", _("Embedding model")

    kind = models.CharField(_("Kind"), max_length=20, choices=Kind, default=Kind.CHAT, blank=True)
    name = models.CharField(_("Name"), max_length=100)
    base_url = models.CharField(_("Address of the API"), max_length=500, validators=[validate_address])
    model = models.CharField(_("Model"), max_length=200)
    encrypted_key = models.TextField(blank=True, editable=False)
    context_tokens = models.PositiveIntegerField(
        _("Context size in tokens"), default=DEFAULT_CONTEXT_TOKENS, validators=[MinValueValidator(1024)]
    )
    input_price = _price(_("Price of a million input tokens"))
    output_price = _price(_("Price of a million output tokens"))
    currency = models.CharField(_("Currency"), max_length=3, default="EUR")
    location = models.CharField(_("Where it processes data"), max_length=200, blank=True)
    # None: not known, so it is tried.
    supports_tools = models.BooleanField(_("Tool calls"), null=True, blank=True)
    supports_json_schema = models.BooleanField(_("Structured output"), null=True, blank=True)
    # See `providers.modes`.
    modes = models.JSONField(_("Modes"), default=dict, db_default={}, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("Model")
        verbose_name_plural = _("Models")
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "name"], name="one_endpoint_per_name", nulls_distinct=False
            )
        ]

    def __str__(self) -> str:
        return self.name

    def set_key(self, key: str) -> None:
        """Set the address first: the key is bound to its server."""
        self.encrypted_key = encrypt_key(key.strip(), self.base_url) if key.strip() else ""

    def public_only(self) -> bool:
        """Whether only public IP addresses may be used. Raises if the URL is not on the allowlist."""
        allowed = permission(self.base_url, allowed_patterns(self.tenant_id)) if self.tenant_id else "named"
        if allowed is None:
            raise Refused("address_not_allowed")
        return allowed == "public"

    def connection(self) -> Connection:
        return Connection(
            public_only=self.public_only(),
            base_url=self.base_url,
            model=self.model,
            api_key=decrypt_key(self.encrypted_key, self.base_url) if self.encrypted_key else "",
            context_tokens=self.context_tokens,
            json_schema=self.supports_json_schema is not False,
            tools=self.supports_tools is not False,
            small=is_named_small(self.model),
        )

    def cost(self, usage: Usage) -> Decimal:
        return (
            Decimal(usage.input_tokens * self.input_price + usage.output_tokens * self.output_price) / 10**6
        )


class TaskModel(PlatformOrTenantModel):
    """The endpoint that the platform, or one tenant, has chosen for a task.

    Deleting the endpoint sets the foreign key to NULL and keeps the row. The task then fails with a message,
    instead of silently sending text to another provider.
    """

    task = models.CharField(_("Task"), max_length=20, choices=TASKS)
    # ON DELETE SET NULL in the database (see the migration): Django cannot see tenants' rows when a platform
    # endpoint is deleted.
    endpoint = models.ForeignKey(
        Endpoint,
        models.DO_NOTHING,
        verbose_name=_("Model"),
        null=True,
        db_constraint=False,
        related_name="tasks",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "task"], name="one_model_per_task", nulls_distinct=False
            )
        ]


class ModelCall(models.Model):
    """One completed request. It holds no content and has no row-level security, so a sysadmin can aggregate
    it.

    Run, profile and endpoint are plain ids, so usage records survive their deletion.
    """

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # None for the embedding of a search query.
    run_id = models.UUIDField(db_index=True, null=True)
    profile_id = models.BigIntegerField(null=True)
    # None for the model that the environment names.
    endpoint_id = models.BigIntegerField(null=True)
    model = models.CharField(max_length=200)
    task = models.CharField(max_length=20, choices=[*TASKS, Endpoint.Kind.choices[1]])
    step = models.CharField(max_length=60)
    input_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    # The server gave no token counts.
    estimated = models.BooleanField(default=False)
    # At the prices of the time. The currency is empty where no price is known.
    cost = models.DecimalField(max_digits=20, decimal_places=10, default=0)
    currency = models.CharField(max_length=3, blank=True)
    seconds = models.FloatField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["tenant", "at"], name="model_call_tenant_time")]
