layout(push_constant) uniform Load { uint rounds; };

float churn(float value)
{
    for (uint i = 0; i < rounds; i++)
        value = sin(value) + 1;
    return value;
}
