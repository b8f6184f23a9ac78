"""Ask the preview, and compare what it says with what then happens."""

from nova_port_lock import api
from tests.support.user import ok


def try_preview(user, *calls):
    """Each call has a method, a path and a body, which may be None."""
    requests = [{"method": call.method, "path": call.path} for call in calls]
    for request, call in zip(requests, calls):
        if call.body is not None:
            request["body"] = call.body
    return user.neutron.post(api.PREVIEW_PATH, json={"requests": requests})


def preview(user, *calls):
    answer = ok(try_preview(user, *calls))
    assert len(answer["results"]) == len(calls)
    return answer


def verdicts(user, *calls):
    return [result["verdict"] for result in preview(user, *calls)["results"]]


def send(user, call):
    return user.neutron.request(call.path, call.method, json=call.body)


def disagreement(result, response):
    """How a preview's result differs from the real answer that followed it, or None."""
    error = response.json()["NeutronError"] if response.status_code == 409 else {}
    if api.REFUSAL_DATA in error:
        real = {**error[api.REFUSAL_DATA], "type": error["type"], "message": error["message"]}
        agrees = (result["verdict"], result["refusal"]) == ("refused", real)
    elif result["verdict"] == "refused":
        # A held router's delete gets Neutron's own error, which has no data.
        agrees = error.get("type") == result["refusal"]["type"] == "RouterInUse"
    else:
        agrees = result["verdict"] == "passes" or not response.ok
    return (
        None if agrees else f"previewed as {result}, but got {response.status_code} {response.text}"
    )
