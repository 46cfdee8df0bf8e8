"""`det-pipeline approve`."""

import getpass

import click

from det_pipeline.cli.terminal import config_option, current_project, format_option, print_json, say, tell
from det_pipeline.errors import ExitCode, InputError
from det_pipeline.escaping import one_line


@click.command("approve")
@click.argument("candidate")
@click.option("--reason", required=True, metavar="TEXT", help="Why the change is acceptable.")
@click.option("--by", default=getpass.getuser, metavar="NAME", help="Who accepts it. Default: your login name.")
@click.option("--from-ci", is_flag=True, help="The review was seen elsewhere: approve the version as defined here.")
@format_option()
@config_option
def command(candidate: str, reason: str, by: str, from_ci: bool, output_format: str) -> ExitCode:
    """Accept a `review` verdict, in approvals.yaml.

    It holds for this definition of the version and this suite only, and never clears a block.
    """
    project = current_project()
    name, by, reason = project.known_version(candidate), by.strip(), reason.strip()
    if not by or not reason:
        raise InputError("An approval records who and why. Give --by and --reason some text.")

    from det_pipeline.comparison.approvals import approvals_path
    from det_pipeline.comparison.approve import approve_review, approve_unseen
    from det_pipeline.store.warehouse import publish

    if from_ci:
        approval, accepted = approve_unseen(project, name, by, reason), list[str]()
    else:
        approval, accepted = approve_review(project, name, by, reason)
        if put_off := publish(project):
            tell(put_off, "yellow")
    if output_format == "json":
        print_json(approval.model_dump() | {"accepted": accepted})
    else:
        for text in accepted:
            say(f"Accepted {text}")
        say(f"Approved {one_line(name)}. Commit {approvals_path(project)} so that CI sees it.", "green")
    return ExitCode.FINE
