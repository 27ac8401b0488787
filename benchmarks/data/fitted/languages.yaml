# Notes in languages that the default embedder does not know, so that only keywords can find them.
notes:
  - 来週の火曜日に歯医者の予約があります
  - 母の誕生日は五月三日です
  - 我的车停在地下二层
  - 办公室的钥匙在前台
  - 주말마다 한강에서 자전거를 탄다
  - 여권은 서랍 안에 있다
  - Договор аренды заканчивается в августе
  - Мой брат работает инженером в Казани
  - موعد الطبيب يوم الخميس
  - मेरा बेटा दिल्ली में पढ़ता है
  - Το κλειδί είναι κάτω από τη γλάστρα
  - Die Heizung wird im Oktober gewartet
  - Mi hermana vive en Sevilla desde 2019
  - Le code du portail est 4821
  - O aluguel vence no dia dez
  - Kedim her sabah ilaç alıyor
cases:
  quiz:
    歯医者はいつ: [歯医者]
    誕生日: [誕生日]
    车停在哪里: [地下二层]
    钥匙: [钥匙]
    자전거: [자전거]
    여권은 어디에: [여권]
    когда заканчивается договор: [Договор]
    где работает брат: [брат]
    موعد الطبيب: [الطبيب]
    बेटा: [बेटा]
    κλειδί: [κλειδί]
    Wann wird die Heizung gewartet?: [Heizung]
    ¿Dónde vive mi hermana?: [Sevilla]
    code du portail: ["4821"]
    quando vence o aluguel: [aluguel]
    ilaç: [ilaç]
