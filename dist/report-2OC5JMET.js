import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{b as pt,c as dt,d as ut,e as ft}from"./chunk-UJVACIW4.js";import{a as ct,b as lt}from"./chunk-M2MIIBXD.js";import{a as it}from"./chunk-ZKRELBZJ.js";import"./chunk-ZSS6MN2O.js";import{a as Q,b as w,c as C,e as L,g as Z}from"./chunk-2BTRRO3M.js";import{a as X}from"./chunk-SAJKTNIU.js";import{e as Y,g as K}from"./chunk-OVPG6ZN4.js";import"./chunk-MQAGPUH3.js";import"./chunk-R3DWXCXB.js";import{a as E,b as U,c as H,d as tt,e as et,f as rt,g as nt,h as ot,i as I,j as at,k as N,m as st}from"./chunk-BO4EN6WT.js";import{a as J,b as y,c as x}from"./chunk-UZ62M5FP.js";import"./chunk-GW5HQZLZ.js";import{Sc as u}from"./chunk-IJFABJGE.js";import"./chunk-ZEQCDLXT.js";import"./chunk-LM3MPZUU.js";import{a as M,b as A}from"./chunk-RXAKZ4EZ.js";import{a as St}from"./chunk-CXT4NVBU.js";import{e as vt}from"./chunk-7SUFPW6A.js";var kt=vt(St(),1);import{resolve as G}from"node:path";var W=Symbol("source"),Ct=1e5,Tt=4e4;function a(t,...e){return{[W]:t.map((r,o)=>r+O(e[o])).join("")}}function q(t){return{[W]:t}}function $(t){return a`<pre>\n${L(t,Ct)}</pre>`}function b(t){return t.split(/`([^`\n]+)`/).map((e,r)=>r%2?a`<code>${e}</code>`:e)}function mt(t){let e=X().render(it(L(t,Tt)));return a`<blockquote>${q(e)}</blockquote>`}function v(t,e){return a`<span class="badge ${t}">${e}</span>`}function m(t,e,r,{open:o=!1,tone:n="plain"}={}){let s=a`<summary><span class="label">${t}</span><span class="aside">${e}</span></summary>`;return a`<details class="${n}"${o&&" open"}>${s}<div class="body">${r}</div></details>`}function d(t){return a`<code>${w(t)}</code>`}function T(t){return t.length>0&&a`<ul>${t.map(e=>a`<li>${e}</li>`)}</ul>`}function O(t){return t===void 0||t===!1?"":Array.isArray(t)?t.map(O).join(""):t?.[W]??Z(Q(String(t)))}var Ot=60,Mt=[{name:"out",style:"output",value:t=>t.output},{name:"in",style:"fresh",value:t=>t.fresh},{name:"in from the cache",style:"cached",value:t=>t.cached}],Et=[{name:"US dollars",style:"cost",value:t=>t.cost??0}];function ht(t){let e=dt(t,Ot);return e.some(r=>ut(r)>0)?[gt("Tokens",e,Mt,u),ft(e)&&gt("Cost",e,Et,y)]:!1}function gt(t,e,r,o){let n=Math.max(...e.map(p=>r.reduce((f,{value:g})=>f+g(p),0))),s=e.map(p=>{let f=p.last>p.first?`Steps ${p.first} to ${p.last}`:`Step ${p.first}`,g=N({input:p.fresh+p.cached,cached:p.cached,output:p.output}),h=r.map(({style:k,value:c})=>a`<i class="${k}" style="height:${(100*c(p)/n).toFixed(2)}%"></i>`);return a`<a href="#step-${p.first}" title="${f}: ${g}, cost ${y(p.cost)}">${h}</a>`}),i=e[0]?.last??1,l=r.map(({name:p,style:f})=>a`<span><i class="${f}"></i>${p}</span>`);return a`<figure>
<figcaption><b>${t} ${i>1?`for each ${i} steps`:"by step"}</b>${l}</figcaption>
<div class="scale">${o(n)}</div><div class="bars">${s}</div>
${It(e)}
</figure>`}function It(t){let e=t.length<=15,r=e?t.map(o=>o.last):["step 1",`step ${u(t.at(-1)?.last??1)}`];return a`<div class="axis${e&&" each"}">${r.map(o=>a`<span>${o}</span>`)}</div>`}var Nt=400;function xt(t){let e=0;return t.split(/(?<=\n)(?=diff --git )/).filter(r=>r.trim()).map(r=>{let o=r.replace(/\r?\n$/,"").split(/\r?\n/),n=o.findIndex(h=>h.startsWith("@@ ")||h==="GIT binary patch"),s=n<0?o:o.slice(0,n),i=o[n]?.startsWith("@@ ")?o.slice(n):[],l=h=>i.filter(k=>k.startsWith(h)).length,p=n>=0&&st([i.length>0?{added:l("+"),removed:l("-")}:{}]),f=s.filter(h=>!/^(diff --git|index|---|\+\+\+) /.test(h));e+=i.length;let g=a`<div class="diff">${zt([...f,...i])}</div>`;return m(d(qt(s)),p,g,{open:e<=Nt})})}function qt(t){let[e]=K(t.filter(r=>/^(diff --git|rename) /.test(r)).join(`
`));return e?.newFileName?.replace(/^b\//,"")??t[0]??""}function zt(t){let[e,r]=[0,0];return t.map(o=>{let n=(i,l)=>a`<div class="${i}" data-line="${l}"><span>${w(o)}</span></div>`;if(o.startsWith("+"))return n("added",r++);if(o.startsWith("-"))return n("removed",e++);if(o.startsWith(" "))return e++,n("same",r++);let s=/^@@ -(\d+)\S* \+(\d+)/.exec(o);return s&&([e,r]=[Number(s[1]),Number(s[2])]),n("meta")})}function z(t){let e=pt(t);return[e&&mt(e),t.conclusion==="partial"&&B(t.plan)]}function B(t){return T(t.map(({text:e,done:r})=>[v(r?"good":"plain",r?"done":"left")," ",e]))}function V({proof:t,change:e,checks:r}){if(!t)return e&&r.length>0&&T(r.map(s=>[d(s)," was not run."]));let o=ct(t).map(({tone:s,text:i,names:l})=>{let p=l.map((f,g)=>[g===0?": ":", ",d(f)]);return a`<p class="message">${et[s]} ${b(i)}${p}</p>`}),n=Object.keys(H);return[o,n.map(s=>t[s]?.checks.map(i=>F(s,i)))]}function F(t,{command:e,status:r,ms:o,output:n}){let s=t==="newTests"?"plain":U[r].tone;return m(a`${d(e)} <span class="quiet">${H[t]}</span>`,[v(s,U[r].name),r!=="not_run"&&x(o)],n?$(n):a`<p class="quiet">No output was kept.</p>`,{tone:s})}function _({decision:t,subject:e,reason:r,mend:o}){let n=o&&a` The policy line that allows it: ${d(o)}`;return a`<p class="note bad">${d(e)} ${rt[t]}. ${b(r)}${n}</p>`}function P({change:t},e){return[t?.leftOut.map(o=>a`<p class="note warn">${d(o)} is protected, so it was left out.</p>`),xt(e)]}var bt=`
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
`;var Vt=new Set(["phase","stop","check_start","check","outcome"]),_t={start:"System prompt",compaction:"New context after compaction",handover:"Handed over"};function yt(t){return wt(Pt(t),!0)}function Pt(t){let e=[],r=new Map,o=new Map;for(let n of t){let s="subagent"in n&&n.subagent||0,i=s?r.get(s)??[]:e;if(s&&!r.has(s)&&(r.set(s,i),e.push({type:"subagent",number:s,items:i})),n.type==="tool_call"){let[l,p]=[{...n},`${s} ${n.call.id}`];o.set(p,[...o.get(p)??[],l]),i.push(l)}else if(n.type==="tool_result"){let l=o.get(`${s} ${n.id}`)?.shift();l&&(l.result=n)}else i.push(n)}return e}function wt(t,e){let r=[];for(let n of t){let s=r.at(-1);n.type==="step"?r.push({step:n,items:[]}):!s||s.step&&Vt.has(n.type)?r.push({items:[n]}):s.items.push(n)}let o=0;return r.map(n=>{let s=n.items.map(Rt);if(!n.step)return a`<div class="group">${s}</div>`;let i=e&&a` id="step-${o+1}"`;return a`<div class="group step"${i}><h3>Step ${u(++o)}<span>${jt(n.step,n.items)}</span></h3>${s}</div>`})}function jt(t,e){let r=e.filter(i=>i.type==="usage"),o=i=>r.reduce((l,p)=>l+i(p),0),n=`${u(o(({usage:i})=>i.input))} in, ${u(o(({usage:i})=>i.output))} out`,s=r.every(i=>i.cost!==void 0)&&y(o(i=>i.cost??0));return[`at ${x(t.at)}`,...r.length>0?[n,s]:[]].filter(Boolean).join(" \xB7 ")}function Rt(t){switch(t.type){case"user":return m(a`<b>To the model</b> ${C(t.text,120)}`,!1,$(t.text));case"context":return m(a`<b>${_t[t.reason]}</b> ${d(t.model)}`,!1,$(t.system));case"reply":return t.text.trim()&&a`<blockquote class="said">${$(t.text.trim())}</blockquote>`;case"tool_call":return At(t);case"refusal":return _(t.refusal);case"plan":return B(t.items);case"retry":return j("warn",`Attempt ${t.attempt} failed, and was tried again after ${x(t.waitMs)}: ${t.message}`);case"notice":return j("warn",t.text);case"stop":return t.stop.kind!=="answered"&&j("bad",at(t.stop));case"phase":return a`<p class="phase">${tt[t.phase]} <span>at ${x(t.at)}</span></p>`;case"check":return F(t.row,t.result);case"outcome":return Ut(t);case"subagent":return Lt(t);default:return!1}}function At({call:t,label:e,result:r}){let o=r?r.refused&&"refused"||r.isError&&"failed":"no result",n=Object.entries(t.args).map(([s,i])=>D(s,typeof i=="string"?w(i.replaceAll(`\r
`,`
`)):JSON.stringify(i,void 0,2)));return m(d(C(w(e),160)),[o&&v("bad",o),r&&x(r.ms)],[D("tool",t.name),n,r&&D("result",r.text)],{tone:o?"bad":"plain"})}function Lt({number:t,items:e}){let r=J(e.filter(({type:o})=>o==="step").length,"step");return m(a`<b>Subagent ${t}</b>`,r,wt(e,!1))}function Ut({outcome:t,diff:e}){let{name:r,tone:o}=E[t.conclusion],n=[j(o,I(t)),z(t),V(t),P(t,e)];return m(a`<b>Outcome</b>`,v(o,r),n,{tone:o})}function D(t,e){return a`<h4>${t}</h4>${$(e)}`}function j(t,e){return a`<p class="note ${t}">${b(e)}</p>`}var Ht={icon:"\u23F3",name:"Unfinished",tone:"warn",meaning:"The transcript ends before an outcome: the run was killed, or is still going on."};function $t(t,e){let r=e.findLast(({type:c})=>c==="outcome"||c==="user"||c==="step"),o=r?.type==="outcome"?r:void 0,n=o?.outcome,s=n?.spend??e.findLast(c=>c.type==="usage")?.total,{icon:i,name:l,tone:p,meaning:f}=n?E[n.conclusion]:Ht,g=e.flatMap(c=>c.type==="refusal"?[c.refusal]:[]),k=[["summary","The model says",n&&z(n)],["proof","Proof",n&&V(n)],["refusals","Refusals",lt([...g,...n?.refusals??[]]).map(_)],["diff","Diff",o&&P(o.outcome,o.diff)],["spending","Spending",[ht(e),s&&Dt(s)]],["timeline","Timeline",e.length>0&&[Wt,yt(e.filter(c=>c!==o))]]].map(([c,S,R])=>({id:c,title:S,body:O(R)})).filter(({body:c})=>c);return O(a`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<title>errand: ${l}${n?.title&&` \xB7 ${C(n.title,100)}`}</title>
<style>${q(bt)}</style>
</head>
<body>
<header class="${p}">
<p class="quiet">errand · ${t.startedAt.slice(0,16).replace("T"," ")} UTC · from ${d(t.start.commit.slice(0,7))}</p>
<h1>${i} ${l}</h1>
<p class="message">${b(n?I(n):f)}</p>
${Bt(n)}${s&&Ft(s,e.at(-1)?.at??0)}
</header>
<nav>${k.map(({id:c,title:S})=>c!=="summary"&&a`<a href="#${c}">${S}</a>`)}</nav>
<main>
${k.map(({id:c,title:S,body:R})=>a`<section id="${c}"><h2>${S}</h2>${q(R)}</section>\n`)}</main>
</body>
</html>
`)}var Wt=a`<label class="filter"><input type="checkbox" id="problems"> Only failures and refusals</label>`;function Bt(t){return[...t?.sandboxed===!1?[nt]:[],...new Set(t?.notices)].map(r=>a`<p class="note warn">${b(r)}</p>`)}function Ft(t,e){let r={Cost:y(t.cost),Time:x(e),Steps:u(t.steps),"Tokens in":u(t.input),Cached:u(t.cached),"Tokens out":u(t.output)};return a`<dl>${Object.entries(r).map(([o,n])=>a`<div><dt>${o}</dt><dd>${n}</dd></div>`)}</dl>`}function Dt({models:t,cost:e}){return[T(t.map(r=>[d(r.id),` ${N(r)}, cost ${y(r.cost)}`])),e===void 0&&a`<p class="quiet">${b(ot)}</p>`]}async function Ae(t,e){let r=await Gt(t),o=e.output??(process.stdout.isTTY?`${t.replace(/\.jsonl$/i,"")}.html`:"-");if(o==="-")return process.stdout.write(r.replace(/(?<=^[^\S\n]*:):|(?<=##)\[/gm,n=>`&#${n.charCodeAt(0)};`)),0;if(G(o)===G(t))throw new M("--output names the transcript. Give another file.");try{(0,kt.writeFileSync)(o,r)}catch(n){throw new M(`Cannot write the report: ${A(n)}. Name another file with --output.`)}return console.log(G(o)),0}async function Gt(t){let{header:e,entries:r}=await Y(t);try{return $t(e,r)}catch(o){throw new M(`${t} has a record that errand cannot read (${A(o)}). Give the file as the run wrote it.`)}}export{Ae as report};
