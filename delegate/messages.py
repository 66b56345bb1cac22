"""Everything that `delegate` says to a person. Each error ends with the next step."""

# ruff: noqa: E501 (a message is easier to find and to translate on one line)

from delegate.language import Message

HEADING = Message(
    ko="🎯 외주 결과 — {model}",
    en="🎯 Delegated result — {model}",
)
WHOLE_TEXT = Message(
    ko="📄 답변이 길어서 출력이 잘릴 수 있습니다. 전문: {path}",
    en="📄 This answer is long, and the output may be cut. All of it is in {path}",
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
FILES = Message(
    ko="📎 함께 보내는 파일 {count}개: {names}",
    en="📎 Files sent along ({count}): {names}",
)
MANY_FILES = Message(
    ko="📎 함께 보내는 파일 {count}개: {names}. 전체 목록은 --json이나 --dry-run 옵션으로 볼 수 있습니다.",
    en="📎 Files sent along ({count}): {names}. --json or --dry-run names them all.",
)
SAVED = Message(
    ko="다시 보기: delegate show {id} · 이어서 묻기: delegate --continue {id}",
    en="To see it again: delegate show {id} · To follow up: delegate --continue {id}",
)
COMPARISON = Message(
    ko="| 모델 | 상태 | 입력 토큰 | 출력 토큰 | 비용(원) |",
    en="| Model | Status | Tokens in | Tokens out | Cost (won) |",
)
COMPARISON_TOTAL = Message(
    ko="합계: {krw}원 · 모두에게 이어서 묻기: delegate --continue",
    en="Together: {krw} won · To follow up with all of them: delegate --continue",
)
DRY_RUN = Message(
    ko="보내지 않았습니다. {url} 주소로 나갈 내용은 아래와 같고, {model} 최대 비용은 {krw}원입니다.",
    en="Nothing was sent. This would go to {url}, and {model} would cost at most {krw} won.",
)
DRY_RUN_THREAD = Message(
    ko="앞선 대화 {count}건을 함께 보냅니다.",
    en="Earlier exchanges that go before it: {count}",
)
HOLDS_CREDENTIAL = Message(
    ko="비밀번호나 키로 보이는 값이 있습니다: {places}",
    en="This holds what looks like a credential: {places}",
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
    ko="{model} 모델의 가격을 몰라 비싼 기본 단가로 계산합니다. {path} 파일에 가격을 적은 뒤 `delegate settle ID`로 바로잡을 수 있습니다.",
    en="{model} has no known price, so a high default is used. Add its price to {path}; `delegate settle ID` then corrects this call.",
)
MISSPELT_PRICE = Message(
    ko="가격 파일({path})에 모르는 모델이 있습니다: {name}. 혹시 {guess} 아닌가요?",
    en="{path} has a price for the unknown model {name}. Did you mean {guess}?",
)
LEFT_OUT = Message(
    ko="보내지 않은 파일: {names}",
    en="Left out: {names}",
)
IS_IGNORED = Message(
    ko="git이 무시함",
    en="ignored by git",
)
IS_BINARY = Message(
    ko="텍스트가 아님",
    en="not text",
)
IS_SECRET = Message(
    ko="키 보관용",
    en="holds keys",
)
IS_LINK = Message(
    ko="링크",
    en="a link",
)
IS_ELSEWHERE = Message(
    ko="현재 폴더 밖의 새 파일",
    en="new, outside this folder",
)
IS_EMPTY = Message(
    ko="빈 파일",
    en="empty",
)
SILENT_PIPE = Message(
    ko="표준 입력이 열려 있지만 {seconds}초 동안 들어온 내용이 없어 빼고 보냈습니다. 느린 명령의 출력을 기다리려면 --file - 옵션을 붙여 주세요.",
    en="Stdin was open but silent for {seconds} s, so it was left out. To wait for a slow command, add --file -.",
)
BEGUN_FILE = Message(
    ko="표준 입력은 다른 명령이 읽던 파일이어서 건드리지 않았습니다. 남은 내용을 보내려면 --file - 옵션을 붙여 주세요.",
    en="Stdin is a file that another command is reading, so it was left alone. To send the rest of it, add --file -.",
)
ANSWERS_ONLY = Message(
    ko="이전 답변 {count}건을 함께 보내지만, 저장하지 않은 이전 미션과 파일은 빠집니다. 대화 전체를 이어 가려면: delegate init --keep-missions",
    en="This follow-up carries the earlier answers ({count}), but not the missions and files that were not kept. For whole threads: delegate init --keep-missions",
)
BROKEN_THREAD = Message(
    ko="{id} 답변이 볼트에 없어 그 뒤의 대화만 보냅니다.",
    en="The answer {id} is no longer saved, so the thread starts after it.",
)
FEWER_FOLLOWED = Message(
    ko="앞선 비교에서 답하지 못한 모델은 빼고, {models} 쪽에만 이어서 묻습니다.",
    en="A model gave no answer in that comparison, so this goes only to {models}.",
)
MISSION_NOT_KEPT = Message(
    ko="(이전 요청은 저장되어 있지 않습니다. 그때의 답변만 이어집니다.)",
    en="(The earlier request was not kept. Only your answer to it follows.)",
)
AFTER_RATE_LIMIT = Message(
    ko="요청이 너무 잦다는 응답이 와서 {seconds}초 기다린 뒤 한 번 더 보냈습니다.",
    en="Rate limited: waited {seconds} s and retried once.",
)
AFTER_EMPTY = Message(
    ko="빈 응답이 와서 한 번 재시도했습니다.",
    en="The answer was empty, so it was retried once.",
)
AFTER_NOT_FOUND = Message(
    ko="{model} 모델을 찾을 수 없어 후속 모델({next})로 보냈습니다.",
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
READ_IN_PART = Message(
    ko="서버가 센 입력이 {tokens}토큰뿐이어서, 보낸 내용이 잘린 채 일부만 읽힌 것으로 보입니다. 서버의 컨텍스트 길이를 늘리거나 내용을 줄여 주세요.",
    en="The prompt seems to have been cut short: the server counted only {tokens} tokens of it. Raise the server's context length, or send less.",
)
UNSETTLED = Message(
    ko="실제 비용을 알 수 없어 최대 예상 비용 {krw}원을 미정산으로 기록했습니다. 청구액을 확인한 뒤 정산해 주세요: delegate settle {id} --krw N",
    en="The real cost is unknown, so the reserved {krw} won stays on the ledger, unsettled. Once you know it: delegate settle {id} --krw N",
)
UNSAVED = Message(
    ko="{path} 위치에 저장하지 못했습니다 ({reason}). 이 출력을 따로 보관해 주세요.",
    en="Could not write {path} ({reason}). Keep this output.",
)

# Why a call stopped
FAILED = Message(
    ko="❌ {model} 호출 실패",
    en="❌ The call to {model} failed",
)
KEY_REFUSED = Message(
    ko="API 키가 거부되어 중단했습니다{detail}. 키를 폐기하고 재발급한 뒤 {path} 파일의 {variable} 값으로 넣어 주세요.",
    en="Stopped: the key was refused{detail}. Revoke and reissue it, then put it in {path} as {variable}.",
)
KEY_NEEDED = Message(
    ko="키가 필요한 서버여서 중단했습니다{detail}. delegate.providers.{vendor}.key에 변수 이름을 적고, {path} 파일에 키를 넣어 주세요.",
    en="Stopped: the server wants a key{detail}. Name a variable in delegate.providers.{vendor}.key, and put the key in {path}.",
)
FORBIDDEN = Message(
    ko="접근이 허용되지 않아 중단했습니다{detail}. 계정의 지역과 모델 권한을 확인해 주세요.",
    en="Stopped: access was denied{detail}. Check the account's region and its access to the model.",
)
RESIDENCY = Message(
    ko="프로젝트의 데이터 보관 지역과 API 주소가 맞지 않아 중단했습니다{detail}. {setting} 설정에 그 지역의 주소를 적어 주세요.",
    en="Stopped: the address is not that of the project's data-residency region{detail}. Put the region's address in {setting}.",
)
RATE_LIMIT = Message(
    ko="요청이 너무 잦다는 응답이 와서 중단했습니다{detail}. 월 한도와는 관계없으니 몇 분 뒤에 다시 실행해 주세요.",
    en="Stopped: rate limited{detail}. Run it again in a few minutes.",
)
QUOTA = Message(
    ko="벤더 계정의 할당량이나 크레딧이 바닥나 중단했습니다{detail}. 기다려도 풀리지 않으니 벤더 콘솔에서 결제 상태를 확인해 주세요.",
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
TOO_LARGE = Message(
    ko="요청이 모델이나 계정이 한 번에 받을 수 있는 크기를 넘어 중단했습니다{detail}. 기다려도 풀리지 않으니 파일이나 --max-output-tokens 값을 줄여 주세요.",
    en="Stopped: the request is too large for the model or the account{detail}. Waiting cannot help; send less, or lower --max-output-tokens.",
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
    ko="API 응답으로 볼 수 없는 내용이 와서 중단했습니다{detail}. {setting} 설정과 프록시를 확인해 주세요. {resend}",
    en="Stopped: the reply was not the API's{detail}. Check {setting} and any proxy. {resend}",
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
    ko="답을 쓰기도 전에 출력 토큰을 다 써서 재시도 없이 중단했습니다. --max-output-tokens 값을 늘려 다시 실행해 주세요.",
    en="Stopped without a retry: the output cap was spent before any answer. Run it again with a higher --max-output-tokens.",
)
REASONING_DEADLINE = Message(
    ko="모델이 주어진 추론 시간을 다 쓰고도 답을 내지 못해 재시도 없이 중단했습니다. --effort 값을 낮추거나 미션을 나눠 주세요.",
    en="Stopped without a retry: the model ran out of reasoning time before any answer. Lower --effort, or split the mission.",
)
UNFINISHED = Message(
    ko="모델이 답을 끝맺지 못해 재시도 없이 중단했습니다{detail}. 거부한 것은 아니니 다시 보내 볼 수 있습니다. {resend}",
    en="Stopped without a retry: the model broke off before any answer{detail}. Another try may work. {resend}",
)
INTERRUPTED = Message(
    ko="중단 신호를 받아 멈췄습니다. 이미 나간 요청은 청구될 수 있으니 `delegate usage`로 확인해 주세요.",
    en="Interrupted. A request that had already left may be billed; see `delegate usage`.",
)
OUR_FAULT = Message(
    ko="내부 오류({kind})로 중단했습니다. 이미 나간 요청은 미정산으로 남으니 `delegate usage`로 확인해 주세요.",
    en="Stopped by a fault of ours ({kind}). A request that had already left stays unsettled; see `delegate usage`.",
)
RETRY_REFUSED = Message(
    ko="첫 시도가 실패해({failure}) {model} 모델로 다시 보내려 했지만 보내지 못했습니다. {reason}",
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
    ko="설정에 문제가 있습니다.\n{fault}\n고친 뒤 `model-guard check`로 확인해 주세요.",
    en="{fault}\nFix it, then run `model-guard check`.",
)
MISNAMED_CONFIG = Message(
    ko="{found} 파일은 읽히지 않아 월 한도를 알 수 없습니다. {path} 이름의 읽을 수 있는 파일로 만들어 주세요.",
    en="{found} is not read, so your limit is unknown. Make it a readable file named {path}.",
)
BAD_PRICES = Message(
    ko='가격 파일에 문제가 있습니다 ({place}). UTF-8 JSON으로 이렇게 적어 주세요: {{"gpt-5.5": {{"input": 5, "output": 30}}}}',
    en="{fault}",
)
NO_KEY = Message(
    ko="{variable} 키가 없습니다. 플러그인이라면 `{configure}`에서, 아니면 터미널에서 `delegate init`으로 입력해 주세요 (터미널에서 입력하면 {path} 파일에 저장됩니다). 대화창에는 키를 붙여 넣지 마세요.",
    en="There is no {variable}. Type it in `{configure}` if you have the plugin, or else run `delegate init` in a terminal. That saves it in {path}. Never paste a key into the chat.",
)
NOT_UTF8 = Message(
    ko="UTF-8 텍스트가 아닙니다: {path}. UTF-8로 저장한 뒤 다시 실행해 주세요.",
    en="{path} is not UTF-8 text. Save it as UTF-8 and run this again.",
)
BAD_KEY = Message(
    ko="{variable} 값에 공백이나 키에 쓸 수 없는 문자가 있습니다. {path} 파일에 키를 다시 붙여 넣어 주세요.",
    en="{variable} holds a space or a character that no key has. Paste the key into {path} again.",
)
NOT_TEXT = Message(
    ko="보낼 수 없는 형식입니다: {path}. 텍스트(UTF-8, UTF-16, cp949), 이미지(PNG, JPEG, WebP, GIF), PDF만 보낼 수 있습니다.",
    en="{path} is not text in UTF-8, UTF-16 or cp949, nor a PNG, JPEG, WebP, GIF or PDF file. Save it as one of those.",
)
UNREADABLE = Message(
    ko="{path} 파일을 열 수 없습니다 ({reason}). 경로와 권한을 확인해 주세요.",
    en="Cannot open {path} ({reason}). Check the path and its permissions.",
)
SECRET_FILE = Message(
    ko="{path} 파일은 _secrets/ 안에 있어 사용할 수 없습니다. 다른 파일을 지정해 주세요.",
    en="{path} is under _secrets/, which is off limits. Name another file.",
)
TOO_MUCH_TEXT = Message(
    ko="보낼 텍스트가 4 MiB를 넘습니다. 내용이나 파일을 줄여 주세요.",
    en="The packet is over the limit of 4 MiB. Send less text or fewer files.",
)
TOO_MUCH_MEDIA = Message(
    ko="이미지와 PDF가 모두 합쳐 12 MiB를 넘습니다. 파일 수나 크기를 줄여 주세요.",
    en="The images and PDFs are over the limit of 12 MiB together. Send fewer or smaller ones.",
)
TOO_MANY_PAGES = Message(
    ko="{path} 파일이 {limit}쪽을 넘습니다. 필요한 쪽만 따로 저장해서 보내 주세요.",
    en="{path} is over the limit of {limit} pages. Send only the pages that matter.",
)
LONG_THREAD = Message(
    ko="앞선 대화까지 합치면 보낼 수 있는 크기(텍스트 4 MiB, 이미지와 PDF 12 MiB)를 넘습니다. --continue 없이 새로 시작해 주세요.",
    en="The thread is over the limit of 4 MiB of text, or 12 MiB of images and PDFs. Start a new one, without --continue.",
)
BAD_PDF = Message(
    ko="{path} 파일이 손상되었거나 암호가 걸려 있어 비용을 가늠할 수 없습니다. PDF로 다시 저장해 주세요.",
    en="{path} is damaged or has a password, so its cost cannot be bounded. Save it as a PDF again.",
)
NOT_TAKEN = Message(
    ko="{vendor} 제공자는 {path} 같은 파일을 받지 않습니다. 받을 수 있는 서버라면 delegate.providers.{vendor}.takes에 {kind} 항목을 추가해 주세요.",
    en="{vendor} does not take a file such as {path}. If its server does, add {kind} to delegate.providers.{vendor}.takes.",
)
NO_MATCH = Message(
    ko="{pattern} 패턴에 맞는 파일이 없습니다. 경로를 확인해 주세요.",
    en="No file matches {pattern}. Check the path.",
)
IGNORED_UNKNOWN = Message(
    ko="{path} 안에서 git이 무시하는 파일을 알 수 없어 보내지 않았습니다 ({reason}). 보낼 파일을 하나씩 적어 주세요.",
    en="Nothing was sent: what git ignores in {path} is unknown ({reason}). Name the files one by one.",
)
NO_DIFF = Message(
    ko="git diff를 만들 수 없습니다 ({reason}). 현재 폴더와 --diff 값을 확인해 주세요.",
    en="There is no git diff to send ({reason}). Check the folder, and what follows --diff.",
)
NOT_A_REPOSITORY = Message(
    ko="git 저장소가 아님",
    en="not a git repository",
)
BAD_REVISION = Message(
    ko="없는 커밋이나 브랜치",
    en="bad revision",
)
NO_GIT = Message(
    ko="git이 설치되어 있지 않음",
    en="git is not installed",
)
GIT_SAID = Message(
    ko="git: {words}",
    en="{words}",
)
BAD_IGNORE_FILE = Message(
    ko="{words} 파일을 해석할 수 없음",
    en="{words} cannot be understood",
)
NOTHING_ATTACHED = Message(
    ko="첨부하려던 diff와 파일이 모두 비어 있어 보내지 않았습니다. 경로와 변경 사항을 확인해 주세요.",
    en="Nothing was sent: every diff and file that was asked for is empty. Check the paths, and that there are changes.",
)
STDIN_TWICE = Message(
    ko="표준 입력은 한 번만 읽을 수 있습니다. 미션을 --mission TEXT로 전달하거나, --file에 파일 경로를 적어 주세요.",
    en="Stdin can be read only once. Give the mission as --mission TEXT, or give --file a path.",
)
EMPTY_PIPE = Message(
    ko="파이프로 들어온 내용이 비어 있어 보내지 않았습니다. 앞 명령이 실패하지 않았는지 확인해 주세요. 입력 없이 보내려면 </dev/null을 붙여 주세요.",
    en="Nothing was sent: the piped input is empty. Check that the command before it worked. To send without it, add </dev/null.",
)
UNCLAIMED_PIPE = Message(
    ko="표준 입력을 이 호출에 함께 보낼지 알 수 없어 보내지 않았습니다. 함께 보내려면 --file - 옵션을, `while read` 반복문의 목록이라면 </dev/null을 붙여 주세요.",
    en="Nothing was sent: stdin may or may not be meant for this call. To send it along, add --file -. If it is the list of a `while read` loop, add </dev/null.",
)
ENDLESS_PIPE = Message(
    ko="표준 입력이 --timeout 안에 끝나지 않아 보내지 않았습니다. 파이프를 닫거나, 내용을 파일로 저장해 --file로 전달해 주세요.",
    en="Nothing was sent: stdin did not end within --timeout. Close the pipe, or save its text and pass that with --file.",
)
NOTHING_TO_FOLLOW = Message(
    ko="이 프로젝트에는 이어서 물을 답변이 없습니다. `delegate history`에서 ID를 찾아 --continue 뒤에 적어 주세요.",
    en="This project has no answer to follow up. Find an ID with `delegate history`, and put it after --continue.",
)
OTHER_MODEL = Message(
    ko="이어서 묻는 질문은 앞서 답한 모델({model})로 갑니다. --vendor와 --model 옵션을 빼거나, --continue 없이 보내 주세요.",
    en="A follow-up goes to the model that answered, {model}. Drop --vendor and --model, or drop --continue.",
)
ONE_MISSION = Message(
    ko="미션이 하나 필요합니다. --mission TEXT, --mission - (표준 입력), --mission-file F 중 하나로 내용을 전달해 주세요.",
    en="One mission is needed. Give it as --mission TEXT, --mission - (stdin) or --mission-file F.",
)
ALREADY_PACKET = Message(
    ko="미션이 이미 패킷 형식이라 그대로 나갑니다. --role, --context, --file, --diff, --format 옵션을 빼고 그 내용을 패킷 안에 넣어 주세요.",
    en="The mission is already a packet, which goes as it is. Drop --role, --context, --file, --diff and --format, and put them in it.",
)
WRONG_MODEL = Message(
    ko="{model} 모델은 이 호출({vendor})에 쓸 수 없습니다. `delegate models` 목록에서 고르고, 여러 벤더를 비교하려면 --vendor 옵션을 빼 주세요.",
    en="The model {model} does not fit this call to {vendor}. Pick from `delegate models`, and drop --vendor to compare across vendors.",
)
WHOSE_MODEL = Message(
    ko="{model} 모델이 어느 제공자의 것인지 알 수 없습니다. `delegate models` 목록에서 고르거나 제공자:ID 형식으로 적어 주세요.",
    en="No provider is known for {model}. Pick from `delegate models`, or write it as PROVIDER:ID.",
)
TOO_MANY_MODELS = Message(
    ko="서로 다른 모델 {most}개까지만 비교할 수 있습니다: {models}. --model 옵션을 줄여 주세요.",
    en="A comparison takes up to {most} models, all different: {models}. Drop a --model.",
)
KEY_IN_PACKET = Message(
    ko="보낼 내용에 API 키가 들어 있어 보내지 않았습니다: {place}. 키를 지우고 다시 실행해 주세요.",
    en="Nothing was sent: {place} holds one of your API keys. Take it out and run this again.",
)
NO_LEDGER = Message(
    ko="장부({path})에 기록할 수 없어 호출하지 않았습니다 ({reason}). 쓰기 가능한 일반 파일인지 확인해 주세요.",
    en="No call was made: the ledger {path} is not usable ({reason}). Make it a regular, writable file.",
)
GARBLED_LEDGER = Message(
    ko="장부({path})의 대부분을 읽을 수 없어 사용액을 알 수 없습니다. UTF-8 JSON Lines로 다시 저장해 주세요.",
    en="Most of the ledger {path} cannot be read, so spending is unknown. Save it again as UTF-8 JSON Lines.",
)
WOULD_COMPARE = Message(
    ko="모델 {count}개({models})에 동시에 보내며, 비용은 합쳐서 최대 {krw}원입니다.",
    en="This goes to {count} models at once ({models}), for at most {krw} won together.",
)
CONFIRM_PARALLEL = Message(
    ko="동의하면 --confirm parallel 옵션을 붙여 주세요.",
    en="To agree, add --confirm parallel.",
)
WOULD_EXPOSE = Message(
    ko="비밀번호나 키로 보이는 값이 이 컴퓨터 밖으로 나가게 됩니다: {places}.",
    en="What looks like a credential would leave this machine: {places}.",
)
CONFIRM_SECRETS = Message(
    ko="그 값을 지우거나, 여기 적힌 것을 그대로 보내려면 --confirm secrets 옵션을 붙여 주세요.",
    en="Take it out, or add --confirm secrets to send just these.",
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
    ko="Claude Code의 샌드박스가 막고 있습니다. ~/.claude/settings.json의 sandbox.excludedCommands에 \"delegate *\"를 추가해 주세요. heredoc이나 파이프가 붙은 명령에는 이 설정이 적용되지 않으니, 미션은 --mission '내용' 형태로 전달해 주세요.",
    en="Claude Code's sandbox is in the way. Add \"delegate *\" to sandbox.excludedCommands in ~/.claude/settings.json. That covers only a plain command, so give the mission as --mission 'TEXT', with no heredoc or pipe.",
)

# The hook's question
ASK_PARALLEL = Message(
    ko="여러 모델에 동시에 보냅니다. 두 곳이면 비용이 두 배쯤 듭니다.",
    en="This goes to several models at once. Asking two costs about double.",
)
PRICE_OF_ANSWERS = Message(
    ko="답변({models}) 비용은 합쳐서 최대 {krw}원이고, 보내는 내용의 비용이 더해집니다.",
    en="The answers ({models}) cost at most {krw} won together, beside what is sent.",
)
ASK_BUDGET = Message(
    ko="이 호출은 이번 달 한도를 넘더라도 보냅니다.",
    en="This call may go past this month's limit.",
)
ASK_SECRETS = Message(
    ko="비밀번호나 키로 보이는 값은 아직 안내된 것이 없습니다. 있으면 파일 이름과 함께 다시 묻습니다.",
    en="No file has been named yet. If a credential would leave this machine, you are asked again, with its name.",
)
ASK_INIT = Message(
    ko="Claude가 `delegate init`을 실행하려고 합니다. 월 한도, 볼트 위치, 미션 저장 여부가 바뀔 수 있습니다.",
    en="Claude wants to run `delegate init`, which can change your monthly limit, your vault and whether missions are kept.",
)
ASK_SETTLE = Message(
    ko="Claude가 `delegate settle`로 장부에 적힌 비용을 고치려고 합니다. 금액이 실제 청구액과 같은지 확인해 주세요.",
    en="Claude wants to change a cost on your ledger with `delegate settle`. Check the figure against the vendor's bill.",
)
ASK_FILES = Message(
    ko="이 명령은 설정, 장부, 가격 파일 가운데 하나를 고치거나 지웁니다. 월 한도나 사용액이 바뀔 수 있습니다.",
    en="This command changes your config, ledger or prices, which can raise the monthly limit or erase spending.",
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
OUTLOOK = Message(
    ko="남은 한도: {remaining}원. 지금 추세라면 월말까지 약 {forecast}원을 쓰게 됩니다.",
    en="Left: {remaining} won. At this pace the month comes to about {forecast} won.",
)
ERROR = Message(
    ko="오류: {message}",
    en="Error: {message}",
)
USAGE = Message(
    ko="사용법: {usage}\n도움말: {command} --help\n",
    en="Usage: {usage}\nTry '{command} --help' for help.\n",
)
NOT_SECONDS = Message(
    ko="하루(86400초) 이하의 초 단위 숫자로 적어 주세요 (입력: {typed}).",
    en="{typed} is not a number of seconds, up to a day.",
)
NOT_A_MONTH = Message(
    ko="2026-12처럼 적어 주세요 (입력: {typed}).",
    en="{typed} is no month. Write the month as 2026-12.",
)
NOT_WON = Message(
    ko="50,000이나 5만원처럼 적어 주세요 (입력: {typed}).",
    en="{typed} is not an amount of won, such as 50,000 or 5만원.",
)
ABORTED = Message(
    ko="취소했습니다.",
    en="Aborted.",
)
LEDGER_COLUMNS = Message(
    ko="| 시각 | ID | 모델 | 입력 토큰 | 출력 토큰 | 달러 | 원 | 결과 |",
    en="| Time | ID | Model | Tokens in | Tokens out | USD | KRW | Outcome |",
)
USAGE_BY_MODEL = Message(
    ko="모델|호출|입력 토큰|출력 토큰|비용(원)",
    en="Model|Calls|Tokens in|Tokens out|Cost (won)",
)
USAGE_BY_PROJECT = Message(
    ko="프로젝트|호출|입력 토큰|출력 토큰|비용(원)",
    en="Project|Calls|Tokens in|Tokens out|Cost (won)",
)
HISTORY_ENTRY = Message(
    ko="{id}  {model}  {krw}원  {project}\n    {preview}",
    en="{id}  {model}  {krw} won  {project}\n    {preview}",
)
MORE_HISTORY = Message(
    ko="더 오래된 답변이 {count}건 있습니다. 더 보려면 --limit 값을 늘려 주세요.",
    en="Older answers: {count}. Raise --limit to see them.",
)
NO_HISTORY = Message(
    ko="해당하는 답변이 없습니다.",
    en="No saved answer matches.",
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
    ko="저장된 답변이 없습니다: {id}. `delegate history`에서 ID를 확인해 주세요.",
    en="No saved answer: {id}. `delegate history` lists them.",
)
NOT_UNSETTLED = Message(
    ko="{id} 호출은 미정산 호출도, 기본 단가로 계산된 호출도 아닙니다. `delegate usage`로 ID를 확인해 주세요.",
    en="There is no unsettled call {id}, nor one charged at the default price. `delegate usage` lists the unsettled ones.",
)
AMOUNT_NEEDED = Message(
    ko="{id} 호출은 토큰 수나 모델 가격을 몰라 계산할 수 없습니다. 실제 청구액을 --krw N으로 적어 주세요.",
    en="The tokens or the price of {id} are unknown. Give what the vendor billed as --krw N.",
)
OFFER_MISSIONS = Message(
    ko="미션과 첨부 파일도 볼트에 저장할까요? 저장하면 --continue로 대화 전체를 이어 갈 수 있습니다.",
    en="Keep missions and their files in the vault, so that --continue carries the whole thread?",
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
UNEDITABLE_CONFIG = Message(
    ko="{path} 파일을 안전하게 고칠 수 없어 저장하지 않았습니다. `model-guard check`로 확인한 뒤 직접 고쳐 주세요.",
    en="{fault}",
)
OFF = Message(
    ko="외주가 아직 꺼져 있습니다. 켜려면 `{configure}`에서 API 키를 입력해 주세요.",
    en="Delegation is off. To turn it on, type an API key in `{configure}`.",
)
OFF_WITHOUT_PLUGIN = Message(
    ko="외주를 켜려면 터미널에서 `model-guard init`과 `delegate init`을 실행해 주세요.",
    en="Delegation is off. To turn it on, run `model-guard init` and `delegate init` in a terminal.",
)
SWITCHED_ON = Message(
    ko='외주를 켰습니다. 월 한도를 바꾸려면 Claude에게 "외주 한도 3만원으로"처럼 말해 주세요.\n나중에 플러그인을 지울 때는 먼저 `/model-guard uninstall --scope {scope}`로 외주 스킬과 설정을 지워 주세요.',
    en="Delegation is on. To change the monthly limit, tell Claude.\nBefore you uninstall the plugin, `/model-guard uninstall --scope {scope}` removes delegation's skill and settings.",
)
NOT_SWITCHED_ON = Message(
    ko="외주를 켜지 못했습니다. `model-guard init --scope {scope}` 명령으로 원인을 확인해 주세요.",
    en="Delegation could not be turned on: {fault}",
)
SLOW_SET_UP = Message(
    ko="외주를 켜는 중입니다. 몇 초 뒤에 요청해 주세요.",
    en="Delegation is being turned on. Ask for it in a few seconds.",
)
VAULT_OVERRULED = Message(
    ko="DELEGATE_VAULT 변수가 있는 동안에는 {path} 폴더가 볼트입니다. 바꾸려면 그 변수를 지워 주세요.",
    en="While DELEGATE_VAULT is set, the vault is {path}. Unset it to use the other.",
)
