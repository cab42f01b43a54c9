import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{b as o}from"./chunk-MGI6QL4L.js";import{a as p}from"./chunk-GW5HQZLZ.js";import{e as s}from"./chunk-7SUFPW6A.js";var t=s(p(),1);function a(r){let i=(0,t.styleText)("red","x",{stream:r})!=="x";return(n,e)=>i&&e?(0,t.styleText)(n,e,{validateStream:!1}):e}function l(r){return process.env.GITHUB_ACTIONS?r.replace(/(?<=^[^\S\n]*:)(?=:)|(?<=##)(?=\[)/gm,"\u200B"):r}function c(r){process.stderr.write(`${a(process.stderr)(["bold","red"],"error:")} ${l(o(r))}
`)}export{a,l as b,c};
