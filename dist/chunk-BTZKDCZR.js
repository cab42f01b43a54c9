import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{d as x,q as c}from"./chunk-4T7VVTFI.js";import{a as d,b as s,e as o,g as l}from"./chunk-L2BNUF6X.js";var i=Symbol("source"),b=1e5,m=4e4;function r(e,...a){return{[i]:e.map((t,n)=>t+p(a[n])).join("")}}function f(e){return{[i]:e}}function y(e,a,t){return p(r`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<title>${e}</title>
<style>${f(a)}</style>
</head>
<body>
${t}
</body>
</html>
`)}function k(e){return r`<pre>\n${o(e,b)}</pre>`}function z(e){return e.split(/`([^`\n]+)`/).map((a,t)=>t%2?r`<code>${a}</code>`:a)}function q(e){let a=x().render(c(o(e,m)));return r`<blockquote>${f(a)}</blockquote>`}function M(e,a){return r`<span class="badge ${e}">${a}</span>`}function $(e,a,t,{open:n=!1,tone:u="plain"}={}){let g=r`<summary><span class="label">${e}</span><span class="aside">${a}</span></summary>`;return r`<details class="${u}"${n&&" open"}>${g}<div class="body">${t}</div></details>`}function C(e){return r`<code>${s(e)}</code>`}function S(e){return e.length>0&&r`<ul>${e.map(a=>r`<li>${a}</li>`)}</ul>`}function p(e){return e===void 0||e===!1?"":Array.isArray(e)?e.map(p).join(""):e?.[i]??l(d(String(e)))}var j=`
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f6f8fa; --line: #d1d9e0; --text: #1f2328; --quiet: #59636e; --link: #0969da;
  --good: #116329; --warn: #7d4e00; --bad: #b4202a; --cached: #afb8c1;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0d1117; --panel: #151b23; --line: #3d444d; --text: #f0f6fc; --quiet: #9ea7b3; --link: #58a6ff;
    --good: #56d364; --warn: #e3b341; --bad: #ff7b72; --cached: #4a535e;
  }
}
.plain { --tone: var(--quiet); --tint: #818b9826 } .good { --tone: var(--good); --tint: #2ea04326 }
.warn { --tone: var(--warn); --tint: #eac54f2b } .bad { --tone: var(--bad); --tint: #f851491f }
* { box-sizing: border-box }
html { scroll-padding-top: 56px; -webkit-text-size-adjust: 100% }
body {
  max-width: 920px; margin: 0 auto; padding: 0 16px 64px; background: var(--page); color: var(--text);
  font: 15px/1.5 -apple-system, BlinkMacSystemFont, "Segoe UI", "Noto Sans", Helvetica, Arial, sans-serif;
  overflow-wrap: anywhere;
}
a { color: var(--link) }
p, ul, ol { margin: 8px 0 }
ul, ol { padding-left: 22px }
code, pre, .diff { font-family: var(--mono); font-size: 12.5px }
code { padding: 1px 4px; border-radius: 4px; background: #818b9826; white-space: pre-wrap }
pre { max-height: 70vh; margin: 0; overflow: auto; white-space: pre-wrap }
pre code, summary code { padding: 0; background: none }
.quiet { color: var(--quiet) }
.message, .note { white-space: pre-line }
.note { padding: 6px 10px; border-radius: 6px; background: var(--tint); font-size: 14px }
.badge { padding: 1px 8px; border: 1px solid; border-radius: 12px; color: var(--tone); font-size: 12px; white-space: nowrap }

header { padding: 16px 0 }
h1 { margin: 0; color: var(--tone); font-size: 28px }
dl { display: grid; grid-template-columns: repeat(3, 1fr); gap: 8px; margin: 16px 0 0 }
dl div { padding: 8px 10px; border-radius: 8px; background: var(--panel) }
dt { color: var(--quiet); font-size: 12px }
dd { margin: 0; font-size: 15px; font-weight: 600 }
@media (min-width: 720px) { dl { grid-template-columns: repeat(6, 1fr) } dd { font-size: 18px } }
nav {
  position: sticky; top: 0; z-index: 1; display: flex; gap: 18px; overflow-x: auto;
  border-bottom: 1px solid var(--line); background: var(--page);
}
nav a { padding: 10px 0; font-size: 14px; text-decoration: none; white-space: nowrap }
h2 { margin: 28px 0 8px; font-size: 19px }
blockquote { margin: 8px 0; padding: 0 12px; border-left: 3px solid var(--line) }
blockquote pre { padding: 8px; background: var(--panel) }
table { display: block; overflow-x: auto; border-collapse: collapse; overflow-wrap: normal }
th, td { padding: 4px 10px; border: 1px solid var(--line) }

details { margin: 6px 0; border: 1px solid var(--line); border-radius: 6px }
summary { display: flex; gap: 8px; align-items: baseline; padding: 7px 10px; border-radius: 5px; background: var(--panel); font-size: 14px; cursor: pointer }
summary::-webkit-details-marker { display: none }
summary::before { content: ""; flex: none; border: 4px solid transparent; border-left: 6px solid var(--quiet); border-right: 0 }
details[open] > summary::before { transform: rotate(90deg) }
.label { flex: 1; min-width: 0 }
.aside { display: flex; flex-wrap: wrap; justify-content: end; gap: 2px 8px; align-items: baseline; max-width: 50%; color: var(--quiet); font-size: 12px }
.body { padding: 8px 10px }
.body:has(> .diff) { padding: 0 }
h4 { margin: 10px 0 2px; color: var(--quiet); font-size: 12px; font-weight: 500 }
h4:first-child { margin-top: 0 }

.diff div { display: flex; padding-right: 8px; white-space: pre-wrap; tab-size: 4 }
.diff div::before { content: attr(data-line); flex: 0 0 44px; padding-right: 8px; box-sizing: border-box; color: var(--quiet); text-align: right }
.diff span { min-width: 0 }
.added { background: #2ea04326 } .removed { background: #f8514926 } .meta { background: #388bfd14; color: var(--quiet) }

figure { margin: 12px 0 20px }
figcaption { display: flex; flex-wrap: wrap; gap: 2px 14px; align-items: baseline; font-size: 13px }
figcaption b { margin-right: auto; font-size: 14px }
figcaption i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 2px }
.scale, .axis { display: flex; justify-content: space-between; color: var(--quiet); font-size: 12px }
.axis.each { justify-content: space-around }
.bars { display: flex; gap: 1px; height: 130px; border-top: 1px dashed var(--line); border-bottom: 1px solid var(--line) }
.bars a { display: flex; flex: 1; flex-direction: column-reverse }
.bars a:hover, .bars a:focus { background: var(--panel) }
.bars i { width: 80%; max-width: 64px; margin: 0 auto }
.output { background: #db6d28 } .fresh { background: #388bfd } .cached { background: var(--cached) } .cost { background: #2da44e }

.filter { color: var(--quiet); font-size: 14px }
#timeline:has(#problems:checked) > .group:not(:has(.bad)) { display: none }
.step { margin: 16px 0 }
.step:target > h3 { color: var(--link) }
h3 { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 12px; align-items: baseline; margin: 0; font-size: 14px }
h3 span, .phase span { color: var(--quiet); font-size: 12px; font-weight: 400 }
.said pre { padding: 0; background: none; font: inherit }
.phase { display: flex; justify-content: space-between; align-items: baseline; margin-top: 20px; border-bottom: 1px solid var(--line); font-weight: 600 }
`;export{r as a,f as b,y as c,k as d,z as e,q as f,M as g,$ as h,C as i,S as j,p as k,j as l};
