"""The serializer for aggregated model usage."""

from typing import Any

from rest_framework import serializers


class CallsSerializer(serializers.Serializer[Any]):
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
