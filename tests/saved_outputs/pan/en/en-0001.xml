<author id="en-0001" lang="en" gender_txt="male" gender_img="male" gender_comb="male" />
