"""Define the messages of the mod's JavaScript, which has no catalogue and gets their translations from the server."""

from common.i18n import N_, tr

MESSAGES = (
    N_(
        "Model Guard did not answer. Agents run without the model policy and spending limits until it does. Run "
        "`/model-guard doctor` to find the cause."
    ),
    N_("Model Guard is working again, and has counted what was spent in the meantime."),
    N_("Model Guard is installed and ready. Run `/model-guard setup` to see how you could spend less."),
    N_("not working"),
    N_("Model Guard did not answer. Run `/model-guard doctor` to find the cause."),
    N_("Model Guard could not start. Reinstall agent-model-guard, and start a new session."),
    N_("That did not work. Run `/model-guard doctor` to find the cause."),
    N_("Nothing was changed."),
    N_("Arrow keys to scroll, Esc to close"),
    N_("Limit"),
    N_("See what this session costs and why, set a spending limit, or try a cheaper model"),
)


def translations() -> dict[str, str]:
    """Return each message's translation by its English text. The result is empty in English."""
    return {message: text for message in MESSAGES if (text := tr(message)) != message}
