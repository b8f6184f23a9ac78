"""What a client calls. Each API resource has an extension, a policy and a controller."""
