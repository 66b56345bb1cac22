"""Define the messages that delegation shows from more than one place. Pass each to `tr`."""

from common.i18n import N_

UNPRICED = N_(
    "{model} has no known price, so a high default is used. Add its price to {path}, then run `delegate settle ID` "
    "to correct this call."
)
UNSETTLED = N_(
    "The real cost is unknown, so the maximum estimate of {krw} won is recorded as unsettled. When you know the "
    "billed amount, run: delegate settle {id} --krw N"
)
UNSAVED = N_("Could not write {path} ({reason}). Keep this output.")
DISABLED = N_("Delegation is turned off here. To use it, remove `delegate.enabled: false` from the config.")
BAD_CONFIG = N_("{errors}\nFix it, then run `model-guard check`.")
NOT_UTF8 = N_("{path} is not UTF-8 text. Save it as UTF-8 and run this again.")
UNREADABLE = N_("Cannot open {path} ({reason}). Check the path and its permissions.")
SECRET_FILE = N_("{path} is under _secrets/, which is never sent. Choose another file.")
TOO_MUCH_TEXT = N_("The text to send is over the limit of 4 MiB. Send less text or fewer files.")
TOO_MUCH_MEDIA = N_("The images and PDFs are over the limit of 12 MiB in total. Send fewer or smaller ones.")
LONG_THREAD = N_(
    "The thread is over the limit of 4 MiB of text, or 12 MiB of images and PDFs. Start a new one, without --continue."
)
NOT_A_REPOSITORY = N_("not a git repository")
ENDLESS_PIPE = N_(
    "Nothing was sent: stdin did not end within --timeout. Close the pipe, or save its text and pass that with --file."
)
ONE_MISSION = N_("Exactly one mission is needed. Pass it as --mission TEXT, --mission - (stdin) or --mission-file F.")
KEY_IN_PACKET = N_("Nothing was sent: {place} contains one of your API keys. Remove it and run this again.")
GARBLED_LEDGER = N_(
    "Most of the ledger {path} cannot be read, so spending is unknown. Save it again as UTF-8 JSON Lines."
)
NOT_ASKED = N_(
    "Nothing was done: this needs the user's consent, and Claude Code did not ask. Run the command again directly, "
    "without a script or variable. If no question appears, install the hook with `model-guard init`, or run the "
    "command in your own terminal."
)
SKIPPED_LINES = N_("Spending may be higher than shown. Unreadable lines in {path}: {count}")
NO_ANSWER = N_("No saved answer: {id}. `delegate history` lists them.")
OFF = N_("Delegation is off. To turn it on, enter an API key in `{configure}`.")

# The reasons to leave a file out
IS_IGNORED = N_("ignored by git")
IS_BINARY = N_("not text")
IS_SECRET = N_("contains keys")
IS_LINK = N_("symbolic link")
IS_ELSEWHERE = N_("new, outside this folder")
IS_EMPTY = N_("empty file")
