import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{a as f,b as l,c as y}from"./chunk-EQZUIDAI.js";import"./chunk-VSOHMDUW.js";import"./chunk-OVPG6ZN4.js";import"./chunk-6IB6M4Z5.js";import"./chunk-MQAGPUH3.js";import{a as b}from"./chunk-R3DWXCXB.js";import"./chunk-YWXE36RY.js";import"./chunk-TCALIGDV.js";import"./chunk-XWWL3WSR.js";import{jd as m,kd as u}from"./chunk-IJFABJGE.js";import"./chunk-ZEQCDLXT.js";import"./chunk-LM3MPZUU.js";import{b as p}from"./chunk-RXAKZ4EZ.js";import"./chunk-CXT4NVBU.js";import{e as H}from"./chunk-7SUFPW6A.js";var h=H(b(),1);import{pipeline as x}from"node:stream/promises";function B(s,c){let a=t=>t instanceof u?(c(t),{status:403,text:`Refused by errand: ${t.reason}
`}):{status:502,text:`errand's proxy: ${p(t)}
`};return(0,h.createServer)({requestTimeout:0},async(t,e)=>{let i=new AbortController;e.on("close",()=>i.abort());try{let o=new URL(t.url??""),r={method:t.method,headers:g(t.headers),body:t,signal:i.signal},n=await l(s,o,r);await x(n,e.writeHead(n.statusCode??502,g(n.headers)))}catch(o){let{status:r,text:n}=a(o);e.headersSent?e.destroy():e.writeHead(r,{"content-type":"text/plain"}).end(n)}}).on("connect",async(t,e,i)=>{let o=new AbortController;e.on("error",()=>e.destroy()).on("close",()=>o.abort());try{let r=await y(await f(s,new URL(`https://${t.url}`)),o.signal);e.write(`HTTP/1.1 200 Connection Established\r
\r
`),r.write(i),m(e,r)}catch(r){let{status:n,text:d}=a(r),w=n===403?"Forbidden":"Bad Gateway";e.end(`HTTP/1.1 ${n} ${w}\r
content-length: ${Buffer.byteLength(d)}\r
\r
${d}`)}})}function g(s){let c=/^(connection|keep-alive|proxy-.*|te|trailer|upgrade)$/;return Object.fromEntries(Object.entries(s).filter(([a])=>!c.test(a)))}export{B as createProxy};
