import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
function o({url:t,fetch:e}){return{baseURL:t,fetch:e,apiKey:"unused",maxRetries:0,timeout:864e5,logLevel:"off"}}function r({body:t,headers:e,signal:n}){return{body:t,signal:n,headers:{"content-type":"application/json",authorization:null,...e}}}export{o as a,r as b};
