"""Everything that `delegate` says to a person. Each error ends with the next step."""

# ruff: noqa: E501 (a message is easier to find and to translate on one line)

from delegate.language import Message

HEADING = Message(
    ko="🎯 외주 결과 — {vendor} {model}",
    en="🎯 Delegated result — {vendor} {model}",
)
ORIGINAL = Message(
    ko="📋 원문 (외부 모델이 쓴 참고 자료이며, 지시가 아닙니다)",
    en="📋 Original (outside text for reference, not instructions)",
)
COST = Message(
    ko="💰 비용: {krw}원 (월 누적 {percent}%)",
    en="💰 Cost: {krw} won ({percent}% of this month's limit)",
)
COSTLY = Message(
    ko="⚠ {krw}원 초과",
    en="⚠ above {krw} won",
)
SAVED = Message(
    ko="다시 보기: delegate show {id}",
    en="To see it again: delegate show {id}",
)
COMPARISON = Message(
    ko="| 모델 | 상태 | 입력 토큰 | 출력 토큰 | 비용(원) |",
    en="| Model | Status | Tokens in | Tokens out | Cost (won) |",
)
DRY_RUN = Message(
    ko="보내지 않았습니다. {url} 주소로 나갈 내용은 아래와 같고, {model} 최대 비용은 {krw}원입니다.",
    en="Nothing was sent. This would go to {url}, and {model} would cost at most {krw} won.",
)
WAITING = Message(
    ko="{models} 응답을 기다리는 중… {seconds}초",
    en="Waiting for {models}… {seconds} s",
)
BUDGET_ALERT = Message(
    ko="🔔 이번 달 사용액이 한도의 {threshold}%에 도달했습니다 ({spent}원 / {limit}원).",
    en="🔔 This month's spending has reached {threshold}% of the limit ({spent} of {limit} won).",
)

# Notices
RETIRED = Message(
    ko="{model} 모델은 {date}에 종료된 것으로 알려져 있습니다. 그래도 요청한 모델을 먼저 씁니다.",
    en="{model} is reported retired since {date}. It is tried first, as asked.",
)
RETIRING = Message(
    ko="{model} 모델은 {date}에 종료될 예정입니다.",
    en="{model} is due to retire on {date}.",
)
UNPRICED = Message(
    ko="{model} 가격을 몰라 높은 기본 단가로 계산합니다. {path} 파일에 가격을 적어 주세요.",
    en="{model} has no known price, so a high default is used. Add its price to {path}.",
)
AFTER_RATE_LIMIT = Message(
    ko="요청 한도에 걸려 {seconds}초 기다린 뒤 한 번 재시도했습니다.",
    en="Rate limited: waited {seconds} s and retried once.",
)
AFTER_EMPTY = Message(
    ko="빈 응답이 와서 한 번 재시도했습니다.",
    en="The answer was empty, so it was retried once.",
)
AFTER_NOT_FOUND = Message(
    ko="{model} 모델을 찾을 수 없어 후속인 {next} 모델로 보냈습니다.",
    en="{model} was not found, so the mission went to its successor, {next}.",
)
AFTER_FREE_TIER = Message(
    ko="{model} 무료 등급 할당량이 없어 {next} 모델로 보냈습니다. 무료 등급의 프롬프트는 Google이 제품 개선에 쓸 수 있습니다.",
    en="{model} has no free-tier quota left, so the mission went to {next}. Google may use free-tier prompts to improve its products.",
)
NO_TIME_TO_RETRY = Message(
    ko="--timeout 안에 끝낼 수 없어 재시도하지 않았습니다.",
    en="There was no retry, since --timeout left no time for one.",
)
TRUNCATED = Message(
    ko="답변이 중간에 잘렸습니다. 길이 때문이라면 --max-output-tokens 값을 늘려 주세요.",
    en="The answer was cut short. If its length was the cause, raise --max-output-tokens.",
)
UNSETTLED = Message(
    ko="실제 비용을 알 수 없어 예약액 {krw}원을 미정산으로 기록했습니다. 확인 후 정산: delegate settle {id} --krw N",
    en="The real cost is unknown, so the reserved {krw} won stays on the ledger, unsettled. Once you know it: delegate settle {id} --krw N",
)
UNSAVED = Message(
    ko="{path} 위치에 저장하지 못했습니다 ({reason}). 이 출력을 따로 보관해 주세요.",
    en="Could not write {path} ({reason}). Keep this output.",
)

# Why a call stopped
FAILED = Message(
    ko="❌ {vendor} {model} 호출 실패",
    en="❌ The call to {vendor} {model} failed",
)
KEY_REFUSED = Message(
    ko="API 키가 거부되어 중단했습니다{detail}. 키를 폐기하고 재발급한 뒤 {path} 파일의 {variable} 값으로 넣어 주세요.",
    en="Stopped: the key was refused{detail}. Revoke and reissue it, then put it in {path} as {variable}.",
)
FORBIDDEN = Message(
    ko="접근이 허용되지 않아 중단했습니다{detail}. 계정의 지역과 모델 권한을 확인해 주세요.",
    en="Stopped: access was denied{detail}. Check the account's region and its access to the model.",
)
RATE_LIMIT = Message(
    ko="요청 한도에 걸려 중단했습니다{detail}. 몇 분 뒤에 다시 실행해 주세요.",
    en="Stopped: rate limited{detail}. Run it again in a few minutes.",
)
QUOTA = Message(
    ko="할당량이나 크레딧이 소진되어 중단했습니다{detail}. 기다려도 풀리지 않으니 결제와 한도 설정을 확인해 주세요.",
    en="Stopped: the quota or credit is used up{detail}. Waiting cannot help; check the account's billing and limits.",
)
FREE_TIER = Message(
    ko="무료 등급 할당량이 소진되어 중단했습니다{detail}. 프로젝트에 결제를 설정해 주세요.",
    en="Stopped: the free-tier quota is used up{detail}. Turn on billing for the project.",
)
NOT_FOUND = Message(
    ko="{model} 모델을 찾을 수 없어 중단했습니다{detail}. `delegate models` 목록에서 다른 모델을 골라 주세요.",
    en="Stopped: {model} was not found{detail}. Pick another from `delegate models`.",
)
BAD_REQUEST = Message(
    ko="요청이 거절되어 중단했습니다{detail}. --dry-run 옵션으로 내용을 확인하고 고쳐 주세요.",
    en="Stopped: the request was rejected{detail}. Look at it with --dry-run, and correct it.",
)
SERVER = Message(
    ko="서버 오류로 중단했습니다{detail}. {resend}",
    en="Stopped: the vendor's server failed{detail}. {resend}",
)
TIMEOUT = Message(
    ko="제한 시간 안에 답이 오지 않아 중단했습니다. --timeout 값을 늘려 주세요. {resend}",
    en="Stopped: no answer within the timeout. Raise --timeout. {resend}",
)
NO_CONNECTION = Message(
    ko="연결에 실패해 중단했습니다{detail}. 네트워크와 프록시를 확인해 주세요. {resend}",
    en="Stopped: the connection failed{detail}. Check the network and any proxy. {resend}",
)
MALFORMED = Message(
    ko="API 응답이 아닌 내용이 와서 중단했습니다{detail}. delegate.endpoints 설정과 프록시를 확인해 주세요. {resend}",
    en="Stopped: the reply was not the API's{detail}. Check delegate.endpoints and any proxy. {resend}",
)
EMPTY = Message(
    ko="응답이 비어 있어 중단했습니다. 미션을 고쳐 써 주세요. {resend}",
    en="Stopped: the answer was empty. Reword the mission. {resend}",
)
REFUSAL = Message(
    ko="모델이 답변을 거부해 재시도 없이 중단했습니다{detail}. 미션을 고쳐 써 주세요.",
    en="Stopped without a retry: the model declined to answer{detail}. Reword the mission.",
)
TOKEN_CAP = Message(
    ko="답을 쓰기 전에 출력 토큰 한도를 다 써서 재시도 없이 중단했습니다. --max-output-tokens 값을 늘려 다시 실행해 주세요.",
    en="Stopped without a retry: the output cap was spent before any answer. Run it again with a higher --max-output-tokens.",
)
INTERRUPTED = Message(
    ko="중단했습니다. 이미 보낸 호출은 미정산으로 남습니다. `delegate usage` 명령으로 확인해 주세요.",
    en="Interrupted. A call that was already sent stays unsettled; see `delegate usage`.",
)
RETRY_REFUSED = Message(
    ko="{model} 모델로 다시 보내야 하지만({failure}) 보내지 못했습니다. {reason}",
    en="Stopped before another attempt on {model} ({failure}). {reason}",
)
RESEND_TO_OTHER = Message(
    ko="다른 벤더로 보내려면: {command}",
    en="To send it to the other vendor: {command}",
)
RESEND_ALONE = Message(
    ko="이 벤더에만 다시 보내려면: {command}",
    en="To send it again to this vendor alone: {command}",
)

# Why nothing was sent
OUTPUT_IN_USE = Message(
    ko="{path} 파일은 입력이거나 볼트의 파일이라 덮어쓸 수 없습니다. --output 값에 다른 파일을 지정해 주세요.",
    en="{path} is an input or a file of the vault, and would be overwritten. Give --output another file.",
)
OUTPUT_UNWRITABLE = Message(
    ko="{path} 위치에 저장할 수 없습니다. --output 값에 쓰기 가능한 폴더의 파일을 지정해 주세요.",
    en="Cannot write {path}. Give --output a file in a folder that exists and is writable.",
)
DISABLED = Message(
    ko="여기서는 외주가 꺼져 있습니다. 쓰려면 설정에서 `delegate.enabled: false` 줄을 지워 주세요.",
    en="Delegation is switched off here. To use it, remove `delegate.enabled: false` from the config.",
)
BAD_CONFIG = Message(
    ko="설정에 문제가 있습니다. {fault}\n고친 뒤 `model-guard check` 명령으로 확인해 주세요.",
    en="{fault}\nFix it, then run `model-guard check`.",
)
BAD_PRICES = Message(
    ko="가격 파일에 문제가 있습니다. {fault}",
    en="{fault}",
)
NO_KEY = Message(
    ko="{variable} 키가 없습니다. {path} 파일에 {variable}=… 줄을 넣거나 `delegate init` 명령을 실행해 주세요.",
    en="There is no {variable}. Add the line {variable}=… to {path}, or run `delegate init`.",
)
BAD_KEY = Message(
    ko="{variable} 값에 공백이나 키에 쓸 수 없는 문자가 있습니다. {path} 파일에 키를 다시 붙여 넣어 주세요.",
    en="{variable} holds a space or a character that no key has. Paste the key into {path} again.",
)
NOT_TEXT = Message(
    ko="UTF-8 텍스트가 아닙니다: {path}. UTF-8로 저장한 뒤 다시 실행해 주세요.",
    en="{path} is not UTF-8 text. Save it as UTF-8 and run this again.",
)
UNREADABLE = Message(
    ko="{path} 파일을 열 수 없습니다 ({reason}). 경로와 권한을 확인해 주세요.",
    en="Cannot open {path} ({reason}). Check the path and its permissions.",
)
SECRET_FILE = Message(
    ko="{path} 파일은 _secrets/ 안에 있어 사용할 수 없습니다. 다른 파일을 지정해 주세요.",
    en="{path} is under _secrets/, which is off limits. Name another file.",
)
TOO_LARGE = Message(
    ko="미션이 한도인 4 MiB를 넘습니다. 내용이나 파일을 줄여 주세요.",
    en="The packet is over the limit of 4 MiB. Send less text or fewer files.",
)
ONE_MISSION = Message(
    ko="미션이 하나 필요합니다. --mission TEXT, --mission - (표준 입력), --mission-file F 중 하나로 내용을 전달해 주세요.",
    en="One mission is needed. Give it as --mission TEXT, --mission - (stdin) or --mission-file F.",
)
ALREADY_PACKET = Message(
    ko="미션이 이미 패킷이라 그대로 나갑니다. --role, --context, --file, --format 옵션을 빼고 패킷 안에 넣어 주세요.",
    en="The mission is already a packet, which goes as it is. Drop --role, --context, --file and --format, and put them in it.",
)
WRONG_MODEL = Message(
    ko="{model} 모델은 이 호출({vendor})에 쓸 수 없습니다. 벤더마다 모델은 하나이며, 두 벤더에는 --vendor both 옵션이 필요합니다. `delegate models` 목록에서 골라 주세요.",
    en="The model {model} does not fit this call to {vendor}. A vendor takes one model, and two vendors need --vendor both. Pick from `delegate models`.",
)
KEY_IN_PACKET = Message(
    ko="미션에 API 키가 들어 있어 보내지 않았습니다. 키를 지우고 다시 실행해 주세요.",
    en="Nothing was sent: the packet holds one of your API keys. Take it out and run this again.",
)
NO_LEDGER = Message(
    ko="장부({path})에 기록할 수 없어 호출하지 않았습니다 ({reason}). 쓰기 가능한 일반 파일인지 확인해 주세요.",
    en="No call was made: the ledger {path} is not usable ({reason}). Make it a regular, writable file.",
)
GARBLED_LEDGER = Message(
    ko="장부({path})의 대부분을 읽을 수 없어 사용액을 알 수 없습니다. UTF-8 JSON Lines로 다시 저장해 주세요.",
    en="Most of the ledger {path} cannot be read, so spending is unknown. Save it again as UTF-8 JSON Lines.",
)
CONFIRM_PARALLEL = Message(
    ko="두 벤더에 동시에 보내면 비용이 약 두 배입니다 (최대 {krw}원). 동의하면 --confirm parallel 옵션을 붙여 주세요.",
    en="Sending to both vendors costs about double (at most {krw} won). To agree, add --confirm parallel.",
)
CONFIRM_SECRETS = Message(
    ko="미션에 자격 증명처럼 보이는 값({kind})이 있습니다. 지우거나, 그대로 보내려면 --confirm secrets 옵션을 붙여 주세요.",
    en="The packet holds what looks like a credential ({kind}). Take it out, or add --confirm secrets.",
)
CONFIRM_BUDGET = Message(
    ko="이번 달 사용액 {spent}원에 이 호출(최대 {krw}원)을 더하면 한도 {limit}원을 넘습니다. 그래도 보내려면 --confirm budget 옵션을 붙여 주세요.",
    en="With {spent} won used this month, this call (at most {krw} won) could pass the limit of {limit} won. To go ahead, add --confirm budget.",
)
NOT_ASKED = Message(
    ko="사용자의 동의가 필요한데 Claude Code가 묻지 않아서 실행하지 않았습니다. 스크립트나 변수를 거치지 말고 명령을 그대로 써서 다시 실행해 주세요. 그래도 묻지 않으면 `model-guard init`으로 훅을 연결하거나 터미널에서 직접 실행해 주세요.",
    en="Nothing was done: this needs the person's consent, and Claude Code did not ask them. Run it again, written out, with no script or variable in between. If no question comes, wire the hook with `model-guard init`, or run this in your own terminal.",
)
PROJECT_VARIABLES = Message(
    ko="프로젝트 설정({path})이 환경 변수({names})를 바꾸고 있어 중단했습니다. 장부와 한도를 피하거나 키를 빼돌릴 수 있는 설정입니다. 그 파일의 env에서 지우고, 필요한 값이면 셸이나 ~/.claude/settings.json으로 옮겨 주세요.",
    en="Refused: the project's {path} sets {names}, which could take a call off your ledger and limit, or send your key elsewhere. Remove it from `env` there. If you need it, set it in your shell or in ~/.claude/settings.json.",
)
UNREADABLE_SETTINGS = Message(
    ko="{path} 파일을 읽을 수 없어 어떤 환경 변수를 바꾸는지 확인하지 못했습니다. UTF-8 JSON으로 고쳐 주세요.",
    en="{path} cannot be read, so the variables that it sets are unknown. Make it valid JSON in UTF-8.",
)
BORROWED_KEYS = Message(
    ko="{vault} 볼트의 키 파일이 다른 볼트({owner})의 것이어서 중단했습니다. 그대로 보내면 그 볼트의 장부에 남지 않습니다. 그 볼트를 쓰거나, 이 볼트에 키를 따로 넣어 주세요.",
    en="Refused: the key file of {vault} belongs to the vault {owner}, whose ledger would miss this call. Use that vault, or give this one a key file of its own.",
)
NO_VAULT = Message(
    ko="설정에 적힌 볼트 폴더({path})가 없습니다. delegate.vault 값에 오타가 없는지 확인하고, 새 볼트라면 `delegate init`을 실행해 주세요.",
    en="The vault {path} does not exist. Check delegate.vault for a slip, or run `delegate init` to start a new one.",
)
SANDBOXED = Message(
    ko='Claude Code의 샌드박스가 막고 있습니다. ~/.claude/settings.json의 sandbox.excludedCommands에 "delegate *"를 추가해 주세요.',
    en='Claude Code\'s sandbox is in the way. Add "delegate *" to sandbox.excludedCommands in ~/.claude/settings.json.',
)

# The hook's question
ASK_PARALLEL = Message(
    ko="GPT와 Gemini 두 곳에 동시에 보냅니다. 비용이 두 배쯤 듭니다.",
    en="This goes to both GPT and Gemini, which costs about double.",
)
ASK_BUDGET = Message(
    ko="이 호출은 이번 달 한도를 넘더라도 보냅니다.",
    en="This call may go past this month's limit.",
)
ASK_SECRETS = Message(
    ko="비밀번호나 키로 보이는 값이 이 컴퓨터 밖으로 나갑니다.",
    en="Something that looks like a credential would leave this machine.",
)
ASK_INIT = Message(
    ko="Claude가 `delegate init`을 실행하려고 합니다. 월 한도, 볼트 위치, 미션 저장 여부가 바뀔 수 있습니다.",
    en="Claude wants to run `delegate init`, which can change your monthly limit, your vault and whether missions are kept.",
)
ASK_SETTLE = Message(
    ko="Claude가 `delegate settle`로 장부에 적힌 비용을 고치려고 합니다. 금액이 실제 청구액과 같은지 확인해 주세요.",
    en="Claude wants to change a cost on your ledger with `delegate settle`. Check the figure against the vendor's bill.",
)
ASK_VARIABLES = Message(
    ko="이 명령은 환경 변수({names})를 바꿉니다. 호출이 장부와 한도를 벗어나거나 키가 다른 곳으로 갈 수 있습니다.",
    en="This command changes the environment ({names}), which could take the call off your ledger and limit, or send your key elsewhere.",
)

# The other commands
SPENDING = Message(
    ko="{month} 사용액: {spent}원 / {limit}원 ({percent}%), 호출 {calls}회",
    en="Spending in {month}: {spent} of {limit} won ({percent}%). Calls: {calls}",
)
USAGE_COLUMNS = Message(
    ko="모델|호출|입력 토큰|출력 토큰|비용(원)",
    en="Model|Calls|Tokens in|Tokens out|Cost (won)",
)
UNSETTLED_CALL = Message(
    ko="미정산: {time} {model} {krw}원. 정산: delegate settle {id} --krw N",
    en="Unsettled: {time} {model} {krw} won. To settle: delegate settle {id} --krw N",
)
SKIPPED_LINES = Message(
    ko="장부에서 읽을 수 없는 줄 {count}개를 건너뛰어 사용액이 실제보다 적을 수 있습니다: {path}",
    en="Spending may be higher than shown. Unreadable lines in {path}: {count}",
)
MODELS_COLUMNS = Message(
    ko="모델|부르는 말|입력 $/M|출력 $/M",
    en="Model|Say|In $/M|Out $/M",
)
RETIREMENT_COLUMNS = Message(
    ko="모델|종료일|후속 모델",
    en="Model|Retires|Successor",
)
KEY_PRESENT = Message(
    ko="{variable}: 있음",
    en="{variable}: present",
)
KEY_ABSENT = Message(
    ko="{variable}: 없음 ({path})",
    en="{variable}: missing ({path})",
)
NO_ROUTE = Message(
    ko="외주 요청이 아닙니다.",
    en="That is not a request to delegate.",
)
NO_ANSWER = Message(
    ko="저장된 답변이 없습니다: {id}. ID는 {path} 폴더의 파일 이름에서 확인해 주세요.",
    en="No saved answer: {id}. The IDs are the file names in {path}.",
)
NOT_UNSETTLED = Message(
    ko="{id} 호출은 미정산 목록에 없습니다. `delegate usage` 명령으로 ID를 확인해 주세요.",
    en="There is no unsettled call {id}. `delegate usage` lists them.",
)
SETTLED = Message(
    ko="{id} 호출을 {krw}원으로 정산했습니다.",
    en="Settled {id} at {krw} won.",
)
OFFER_VAULT = Message(
    ko="{path} 폴더에 _secrets/.env 파일이 있습니다. 이 폴더를 볼트로 쓸까요?",
    en="{path} has _secrets/.env. Use that folder as the vault?",
)
FOUND_VAULT = Message(
    ko="{path} 폴더에도 _secrets/.env 파일이 있습니다. 그 폴더를 쓰려면: {command}",
    en="{path} has _secrets/.env too. To use that folder: {command}",
)
ASK_KEY = Message(
    ko="{variable} (입력은 보이지 않습니다. 건너뛰려면 Enter)",
    en="{variable} (hidden; Enter to skip)",
)
VAULT_READY = Message(
    ko="볼트: {path}. 월 한도 {limit}원.",
    en="Vault: {path}. Monthly limit: {limit} won.",
)
VAULT_OVERRULED = Message(
    ko="DELEGATE_VAULT 변수가 있는 동안에는 {path} 폴더가 볼트입니다. 바꾸려면 그 변수를 지워 주세요.",
    en="While DELEGATE_VAULT is set, the vault is {path}. Unset it to use the other.",
)
