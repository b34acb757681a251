"""The sandbox back ends: bubblewrap, unshare, Podman, Docker, and a task's own image."""
