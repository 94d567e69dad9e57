"""Connects tenant isolation to Django's start-up."""

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in, user_login_failed
from django.db.models.signals import post_migrate


class TenantsConfig(AppConfig):
    name = "tenants"

    def ready(self) -> None:
        from allauth.account.signals import password_changed, password_reset, password_set
        from allauth.mfa.signals import (
            authentication_failed,
            authenticator_added,
            authenticator_removed,
            authenticator_reset,
            authenticator_used,
        )

        from tenants.audit_signins import (
            record_failure,
            record_password,
            record_second_factor,
            record_sign_in,
            record_wrong_code,
        )
        from tenants.policies import secure_database
        from tenants.second_factor import note_code, note_new_app

        post_migrate.connect(secure_database, sender=self)
        user_logged_in.connect(record_sign_in)
        user_login_failed.connect(record_failure)
        authentication_failed.connect(record_wrong_code)
        authenticator_used.connect(note_code)
        authenticator_added.connect(note_new_app)
        for signal in (password_changed, password_reset, password_set):
            signal.connect(record_password)
        for signal in (authenticator_added, authenticator_removed, authenticator_reset):
            signal.connect(record_second_factor)
