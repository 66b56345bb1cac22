// Takes the place of the mod's clock.js, in a test's own copy of the mod. See timed_sessions.py.
import { ask } from "./line.js"

const FOLDER = "__FOLDER__"
const alarms = []
let offset = 0
let jumps = 0
let isRunning = false

export function now() {
  return Date.now() + offset
}

export async function at($, moment, action) {
  alarms.push({ moment, action })
  if (isRunning) return
  isRunning = true
  for (let number = 0; ; number += 1) {
    while (!(await $.fs.exists(`${FOLDER}/orders/${number}`))) await $.clock.sleep(30)
    await pass($, JSON.parse(await $.fs.read(`${FOLDER}/orders/${number}`)))
    await $.fs.write(`${FOLDER}/orders/${number}.done`, "")
  }
}

async function pass($, { seconds, is_asleep }) {
  await ask({ type: "Measured" }) // so that the server has heard of every request, and has named its next check
  const end = offset + seconds * 1000
  if (is_asleep) await jumpTo($, end)
  for (;;) {
    alarms.sort((one, other) => one.moment - other.moment)
    if (alarms.length === 0 || alarms[0].moment - Date.now() > end) return jumpTo($, end)
    const { moment, action } = alarms.shift()
    await jumpTo($, moment - Date.now())
    await action()
  }
}

async function jumpTo($, later) {
  const seconds = Math.ceil((later - offset) / 1000)
  if (seconds <= 0) return
  jumps += 1
  await $.fs.write(`${FOLDER}/waits/${seconds}.jump${jumps}`, "")
  offset += seconds * 1000
}
