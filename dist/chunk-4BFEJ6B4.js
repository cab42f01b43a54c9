import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{b as m,c as l}from"./chunk-WZCLXDPJ.js";import{a as p}from"./chunk-QPU5IJQ7.js";import{d as c}from"./chunk-V6XFMLCP.js";import{a as s}from"./chunk-3DM7VX2U.js";import{a as d}from"./chunk-T7NZSYT7.js";import{e as a}from"./chunk-4BIPG4FQ.js";import{a as i}from"./chunk-7BT5C2GM.js";async function R(n){if(!n.model?.trim())throw new i("No model is named. Give --model or set ERRAND_MODEL, such as anthropic/claude-sonnet-5-6.");let e={...n,cwd:process.cwd(),env:process.env,readRemote:c(process.env)};if(n.sandbox!==void 0||!m())return s(e);let t=await p();if(!("problem"in t))return s(e);if(!await f(t.problem))throw new i("Nothing was run, because there is no sandbox.");let o=await s({...e,sandbox:"off"}),{commands:r}=o.policy,u={...r,default:r.default==="deny"?"deny":"ask"};return{...o,policy:{...o.policy,commands:u}}}async function f(n){let e=d(process.stderr),t=new AbortController,o=new l(()=>t.abort());process.stderr.write(`${e(["bold","yellow"],"There is no sandbox here.")} ${e("dim",a(n))}

errand can work in place instead. It then edits your files directly, and asks before each command that the
policy does not list. Commands and checks run with your own rights, files and network.

`+e("bold","Go on without a sandbox? [y/N] "));let r=await o.choose({y:!0,yes:!0,n:!1,no:!1,"":!1},t.signal);return o.close(),process.stderr.write(r?`yes

`:`no
`),r===!0}export{R as a};
