# What people call the vendors and their models. `delegate.models` in the user's config extends `models`.
# Nicknames are listed. A single typo in a long name need not be: screening.py corrects it.
vendors:
  gpt:
    default: gpt-5.5
    names: [gpt, chatgpt, 챗gpt, 지피티, 챗지피티, openai, 오픈ai, 오픈에이아이,
            gtp, 쥐피티, 찌피티, 지티피, 채찍피티, 챗지, 지선생, ㅈㅍㅌ]
  gemini:
    default: gemini-3.1-pro-preview
    names: [gemini, 제미나이, 제미니, 구글모델, 구글ai, google's model,
            geminai, jemini, 재미나이, 재미니, 제미나아이, 쩨미나이, 잼미니, 젬미니, 잼민이, 젬민이, 젬나이, 잼나이, ㅈㅁㄴㅇ]

# variants follow a vendor's name ("GPT mini"); names stand alone ("o3").
# One with no version in it passes to the successor on the day that its model retires.
# The dates are those reported on 2026-12-25, as are the successors but for gpt-5.3-codex's and gemini-3.1-flash-lite's.
models:
  gpt-5.5: {}
  gpt-5.4-mini: {variants: [mini]}
  gpt-5.4-nano: {variants: [nano], retires: 2027-04-01, successor: gpt-6-luna}
  gpt-5.5-pro: {variants: [pro]}
  gpt-5.3-codex: {variants: [codex], names: [codex, 코덱스], retires: 2027-04-01, successor: gpt-6.2-sol}
  gpt-5.1-codex: {names: [codex 5.1, 코덱스 5.1], retires: 2026-07-23, successor: gpt-5.6-sol}
  o3: {names: [o3, 오쓰리], retires: 2026-12-11, successor: gpt-6.2-sol}
  gpt-6.2-sol: {variants: [sol]}
  gpt-6.1-terra: {variants: [terra]}
  gpt-6-luna: {variants: [luna]}
  gemini-3.1-pro-preview: {variants: [pro, "3", 3-pro, "3.1", 3.1-pro]}
  gemini-3.1-flash-lite-preview: {retires: 2026-05-25, successor: gemini-3.1-flash-lite}
  gemini-2.5-pro: {variants: ["2.5"], retires: 2026-12-01, successor: gemini-3.8-flash}
  gemini-3.1-flash-lite: {variants: [flash-lite], retires: 2027-05-07, successor: gemini-3.5-flash-lite}
  gemini-3.5-flash-lite: {}
  gemini-3.8-flash: {variants: [flash]}

# Korean spellings of the words in model IDs.
words:
  미니: mini
  나노: nano
  프로: pro
  코덱스: codex
  플래시: flash
  플래쉬: flash
  라이트: lite
  프리뷰: preview
  루나: luna
  테라: terra

# Ways to ask that name no vendor. An outsider is addressed like one ("외부LLM에 맡겨").
outsiders: [외부llm, 외부ai, 외부모델, 다른llm, 다른ai, 다른모델, 딴llm, 딴ai, 딴모델, 타사ai, 타사모델,
            다른회사모델, external llm, external model, external ai, outside llm, outside model, another llm,
            another ai, another model, different llm, different ai, non-claude model]
second_opinions: [제2의견, 제2의의견, 외부의견, 세컨드오피니언, 세컨오피니언, second opinion, 2nd opinion,
                  outside opinion]
outsourcing: [외주, 위임, 발주, outsource, delegate]
both: [2종세트, 멀티llm, multi llm]
